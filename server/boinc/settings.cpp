#include "server/boinc/settings.h"

#include <fmt/ranges.h>

#include "server/boinc/daemons.h"
#include "server/boinc/sticky_files.h"
#include "server/boinc/templates.h"
#include "support/log.h"

namespace burro::server {
namespace {

pugi::xml_node child_of(pugi::xml_node parent, const char* name) {
  return parent.child(name).empty() ? parent.append_child(name) : parent.child(name);
}

// Returns those that it changed, each with its value.
std::vector<std::string> set_scheduler_options(pugi::xml_node settings) {
  constexpr std::array<std::pair<const char*, const char*>, 5> kDefaults{{
      {"max_wus_in_progress", "3"},       // for each of a host's cores
      {"max_wus_in_progress_gpu", "10"},  // for each of its GPUs
      {"resend_lost_results", "1"},       // or those two limits would count only the tasks that a host admits to
      {"shmem_work_items", "2000"},       // the feeder splits these slots among the apps, and refills them every 5 s
      {"feeder_query_size", "4000"},
  }};
  std::vector<std::string> changed;
  const auto set = [&](const char* name, const char* value) {
    child_of(settings, name).text() = value;
    changed.push_back(fmt::format("{} {}", name, value));
  };
  for (const auto& [name, value] : kDefaults) {
    if (settings.child(name).empty()) set(name, value);
  }
  // BOINC's default lets one volunteer compute every copy of a unit, which would prove nothing.
  const pugi::xml_node one_each = settings.child("one_result_per_user_per_wu");
  if (one_each.empty() || trimmed(one_each.child_value()) == "0") set("one_result_per_user_per_wu", "1");
  return changed;
}

// Without --allapps, the jobs that one kind of device takes can fill all of the feeder's slots.
bool set_feeder_options(pugi::xml_node daemons) {
  bool has_changed = false;
  for (const pugi::xml_node daemon : daemons.children("daemon")) {
    const std::string command = daemon.child_value("cmd");
    if (!(trimmed(command) + " ").starts_with("feeder ")) continue;
    std::string flags;
    if (command.find("-allapps") == std::string::npos) flags += " --allapps";
    if (!std::regex_search(command, std::regex{"-(priority_|random_order|by_batch|batch_accel)"}))
      flags += " --priority_order_create_time";
    if (flags.empty()) continue;
    daemon.child("cmd").text() = (command + flags).c_str();
    has_changed = true;
  }
  return has_changed;
}

// Version 1 of the ledger came with a feed that put these patterns here, where the scheduler never looks.
void move_deletion_patterns(const install::XmlFile& config) {
  for (const pugi::xpath_node& found :
       config.root().select_nodes("config/file_delete_regex[starts-with(., '^burro_')]")) {
    set_deletion_pattern(config.path().parent_path(), found.node().child_value(), true);
    found.parent().remove_child(found.node());
  }
}

}  // namespace

void merge(pugi::xml_node list, const std::string& additions, const char* key) {
  pugi::xml_document document;
  document.load_string(additions.c_str());
  for (const pugi::xml_node element : document.first_child()) {
    const auto is_same = [&](pugi::xml_node node) {
      return std::string_view{node.name()} == element.name() &&
             trimmed(node.child_value(key)) == element.child_value(key);
    };
    if (list.find_child(is_same).empty()) list.append_copy(element);
  }
}

std::vector<std::string> configure(const install::XmlFile& config, const std::vector<App>& apps) {
  std::vector<std::string> notes;
  if (const std::vector<std::string> changed = set_scheduler_options(child_of(config.root(), "config"));
      !changed.empty())
    notes.push_back(fmt::format("Look over what config.xml now sets for all apps: {}.", fmt::join(changed, ", ")));
  const pugi::xml_node daemons = child_of(config.root(), "daemons");
  if (set_feeder_options(daemons))
    notes.emplace_back("Look over the feeder's command there: it now shares its slots among the apps, by priority.");
  std::vector<TemplateValues> each_app;
  for (const App& app : apps) each_app.push_back({{"APP", app.name()}});
  merge(daemons, filled(embedded_template("daemons.xml"), {}, each_app), "output");
  move_deletion_patterns(config);
  return notes;
}

void warn_if_clients_back_off(const std::filesystem::path& root) {
  pugi::xml_document config;
  if (!config.load_file((root / "config.xml").c_str())) return;
  if (config.select_node("/boinc/config/next_rpc_delay").node().text().as_double() > 0) return;
  log::warning(
      "idle clients may take hours to ask for the next leg; set <next_rpc_delay> in config.xml to a fraction of a "
      "leg's seconds");
}

AuditSettings audit_settings_of(const std::filesystem::path& root) {
  AuditSettings settings;
  for (const Daemon& daemon : daemons_of(root)) {
    if (!daemon.command.starts_with("burro_audit")) continue;
    std::smatch value;
    if (std::regex_search(daemon.command, value, std::regex{R"(--device[ =]+(\S+))"})) settings.device = value[1];
    if (std::regex_search(daemon.command, value, std::regex{R"(--share[ =]+([0-9]*\.?[0-9]+))"}))
      settings.share = std::stod(value[1]);
  }
  return settings;
}

}  // namespace burro::server
