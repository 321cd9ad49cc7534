#include "server/boinc/settings.h"

#include <fmt/ranges.h>

#include "server/boinc/account_limit.h"
#include "server/boinc/daemons.h"
#include "server/boinc/templates.h"
#include "support/log.h"

namespace burro::server {
namespace {

struct SchedulerSetting {
  const char* name;
  const char* value;
  const char* danger = nullptr;  // if it is off
  bool is_switch = false;        // which `install` turns on even if it has been turned off
};

// The feeder splits its slots among the apps, and refills them every 5 s.
constexpr std::array<SchedulerSetting, 7> kSchedulerSettings{{
    {"max_wus_in_progress", "3", "a host can hoard tasks for its cores"},
    {"max_wus_in_progress_gpu", "10", "a host can hoard tasks for its GPUs"},
    {"resend_lost_results", "1", "a host can hoard tasks by denying that it has them", true},
    {"shmem_work_items", "2000"},
    {"feeder_query_size", "4000"},
    {"one_result_per_user_per_wu", "1", "one volunteer can compute every copy of a unit", true},
    {kTasksPerAccount, "100", "one account can take the whole queue"},
}};

bool is_off(const ConfigFile& config, const SchedulerSetting& setting) {
  return setting.is_switch ? !config.is_on(setting.name) : config.number(setting.name) < 1;
}

// Returns those that it changed, each with its value.
std::vector<std::string> set_scheduler_options(const ConfigFile& config) {
  std::vector<std::string> changed;
  for (const SchedulerSetting& setting : kSchedulerSettings) {
    if (config.has(setting.name) && !(setting.is_switch && is_off(config, setting))) continue;
    config.set(setting.name, setting.value);
    changed.push_back(fmt::format("{} {}", setting.name, setting.value));
  }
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

std::vector<std::string> configure(const ConfigFile& config, const std::vector<App>& apps) {
  std::vector<std::string> notes;
  if (const std::vector<std::string> changed = set_scheduler_options(config); !changed.empty())
    notes.push_back(fmt::format("Look over what config.xml now sets for all apps: {}.", fmt::join(changed, ", ")));
  const pugi::xml_node daemons = child_of(config.root(), "daemons");
  if (set_feeder_options(daemons))
    notes.emplace_back("Look over the feeder's command there: it now shares its slots among the apps, by priority.");
  std::vector<TemplateValues> each_app;
  for (const App& app : apps) each_app.push_back({{"APP", app.name()}});
  merge(daemons, filled(embedded_template("daemons.xml"), {}, each_app), "output");
  return notes;
}

std::vector<std::string> unsafe_scheduler_settings(const ConfigFile& config) {
  std::vector<std::string> warnings;
  for (const SchedulerSetting& setting : kSchedulerSettings) {
    if (setting.danger == nullptr || !is_off(config, setting)) continue;
    warnings.push_back(fmt::format("{}; set <{}> in config.xml to {}", setting.danger, setting.name, setting.value));
  }
  return warnings;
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
  for (const Daemon& daemon : daemons_of(root, "burro_audit")) {
    std::smatch value;
    if (std::regex_search(daemon.command, value, std::regex{R"(--device[ =]+(\S+))"})) settings.device = value[1];
    if (std::regex_search(daemon.command, value, std::regex{R"(--share[ =]+([0-9]*\.?[0-9]+))"}))
      settings.share = std::stod(value[1]);
  }
  return settings;
}

}  // namespace burro::server
