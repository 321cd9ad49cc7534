#include "server/boinc/install.h"

#include <fmt/ranges.h>

#include <boost/algorithm/string/replace.hpp>

#include "server/boinc/account_limit.h"
#include "server/boinc/certificates.h"
#include "server/boinc/settings.h"
#include "server/boinc/templates.h"
#include "server/boinc/tools.h"
#include "server/boinc/web_pages.h"
#include "server/project/project.h"
#include "support/files.h"
#include "support/installation.h"
#include "support/text.h"
#include "worker/boinc/client/client.h"
#include "worker/boinc/install/payload.h"
#include "worker/kinds.h"

namespace burro::server {
namespace {

namespace fs = std::filesystem;
using install::XmlFile;

std::string shell_word(const fs::path& path) {
  return fmt::format("'{}'", boost::replace_all_copy(path.string(), "'", R"('\'')"));
}

void put_scripts_and_templates_in_place(const fs::path& root) {
  for (const std::string command : {"validate", "compare", "assimilate", "feed", "audit", "report"}) {
    const TemplateValues values{
        {"PROGRAM", shell_word(system::program_path())}, {"COMMAND", command}, {"PROJECT", shell_word(root)}};
    const char* wrapper = command == "validate" || command == "compare" ? "validator_wrapper.sh" : "wrapper.sh";
    install::put_in_place({"bin/burro_" + command, filled(embedded_template(wrapper), values), true});
  }
  put_account_limit_in_place(filled(embedded_template("scheduler.sh"),
                                    {{"PROGRAM", shell_word(system::program_path())}, {"PROJECT", shell_word(root)}}));
  for (const Kind& kind : kinds()) {
    for (const std::string& name : {kind.app_name() + "_in", kind.app_name() + "_out"}) {
      const fs::path path = fs::path{"templates"} / name;
      if (!file_exists(path)) install::put_in_place({path, std::string{embedded_template(name)}});
    }
  }
  install::put_in_place({"download/burro_app_info.xml",
                         filled(embedded_template("app_info.xml"), {{"API_VERSION", boinc::api_version()}})});
}

// A class that the project has keeps its limits. It only learns which of the volunteer's preferences it is for.
void merge_plan_classes(pugi::xml_node list, const std::string& additions) {
  merge(list, additions, "name");
  pugi::xml_document ours;
  ours.load_string(additions.c_str());
  for (const pugi::xpath_node& found : ours.select_nodes("//*[starts-with(name(), 'project_prefs_')]")) {
    pugi::xml_node present = list.find_child([&](pugi::xml_node plan_class) {
      return trimmed(plan_class.child_value("name")) == found.parent().child_value("name");
    });
    if (present.child(found.node().name()).empty()) present.append_copy(found.node());
  }
}

void register_apps(const std::vector<App>& apps, const std::vector<PlatformBuild>& builds, pugi::xml_node project,
                   pugi::xml_node plan_classes) {
  const auto register_name = [&](const char* what, const std::string& name, const std::string& title) {
    merge(project,
          fmt::format("<boinc><{0}><name>{1}</name><user_friendly_name>{2}</user_friendly_name></{0}></boinc>", what,
                      name, title),
          "name");
  };
  for (const App& app : apps) {
    register_name("app", app.name(), app.title());
    for (const PlatformBuild& build : builds) merge_plan_classes(plan_classes, build.plan_classes(app));
  }
  for (const PlatformBuild& build : builds) register_name("platform", build.platform, build.platform);
}

// Installing needs no database, but is better informed with one.
Catalogue consult_database(const ConfigFile& config, std::vector<std::string>& steps) try {
  std::optional<BoincDatabase> database = BoincDatabase::of(config.project());
  switch_certificates_on(config, database ? &*database : nullptr);
  return database ? Catalogue{*database} : Catalogue{};
} catch (const MachineError& error) {
  switch_certificates_on(config, nullptr);
  steps.push_back(fmt::format("Repeat this, since apps were counted in project.xml alone: {}.", error.what()));
  return {};
}

std::vector<std::string> notes_on(const AppChoice& choice) {
  std::vector<std::string> notes;
  if (!choice.without_room.empty()) {
    notes.push_back(fmt::format(
        "BOINC has room for 10 apps and 99 versions, so these were left out: {}. To offer one, deprecate another.",
        fmt::join(choice.without_room, ", ")));
  }
  if (!choice.deprecated.empty()) {
    notes.push_back(fmt::format("These apps are deprecated in BOINC's database, and were left so: {}.",
                                fmt::join(choice.deprecated, ", ")));
  }
  return notes;
}

}  // namespace

// Before release 1.6, the validator takes a script's "undecided" for "invalid". The development sources call themselves
// 1.1, so for an odd number the validator's own messages tell.
void require_recent_server(const fs::path& root) {
  constexpr std::uint64_t kLargestProgram = 1 << 28;
  const auto contents = [&](const char* name) {
    return file_exists(root / name) ? read_file(root / name, kLargestProgram) : "";
  };
  const std::string stated = contents("html/inc/server_version.inc");
  std::smatch release;
  const bool is_old_release = std::regex_search(stated, release, std::regex{R"(array\(\s*1,\s*([024]),)"});
  const std::string validator = contents("bin/script_validator") + contents("sched/script_validator");
  const bool is_old_build = validator.starts_with("\177ELF") && validator.find("transient error") == std::string::npos;
  if (!is_old_release && !is_old_build) return;
  throw InputError{fmt::format(
      "{} has BOINC's server {}, and Burro needs 1.6 or later: an older one marks honest work invalid whenever a check "
      "must wait. Upgrade it; nothing was changed",
      root.string(), is_old_release ? "1." + release.str(1) : "from before 1.6")};
}

Installation install_into_project(const fs::path& root, const std::vector<PlatformBuild>& builds,
                                  OldPlanClasses old_classes) {
  require_boinc_project(root);
  require_recent_server(root);
  // The settings are read first, so that nothing changes if one of them is bad.
  const fs::path folder = fs::canonical(root);
  const ConfigFile config{folder};
  const XmlFile apps{folder / "project.xml", "boinc"};
  const XmlFile classes{folder / "plan_class_spec.xml", "plan_classes"};
  Project project{folder, Project::IfMissing::kCreate};
  fs::current_path(folder);

  Installation done;
  const auto add_steps = [&](const std::vector<std::string>& steps) {
    done.steps.insert(done.steps.end(), steps.begin(), steps.end());
  };
  if (!file_exists(classes.path()))
    add_steps({"If other apps use BOINC's built-in plan classes, add those to the new plan_class_spec.xml."});
  Catalogue catalogue = consult_database(config, done.steps);
  catalogue.add_apps_of(apps.root());
  const AppChoice choice = catalogue.choose(wanted_apps(project, catalogue.apps()), builds, old_classes);
  add_steps(notes_on(choice));
  register_apps(choice.offered, builds, apps.root(), classes.root());
  add_steps(configure(config, choice.offered));

  for (const App& app : choice.offered) done.apps.push_back(app.name());
  for (const PlatformBuild& build : builds) done.platforms.push_back(build.platform);
  done.version = put_versions_in_place(builds, choice.offered);
  put_scripts_and_templates_in_place(folder);
  add_steps(put_web_pages_in_place());
  save_settings(classes);
  save_settings(apps);
  save_settings(config);
  return done;
}

}  // namespace burro::server
