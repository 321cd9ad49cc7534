#include "server/boinc/install.h"

#include <fmt/ranges.h>

#include <boost/algorithm/string/replace.hpp>

#include "server/boinc/app_versions.h"
#include "server/boinc/settings.h"
#include "server/boinc/templates.h"
#include "server/boinc/tools.h"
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
  const std::string validator = contents("bin/script_validator");
  const bool is_old_build = validator.starts_with("\177ELF") && validator.find("transient error") == std::string::npos;
  if (!is_old_release && !is_old_build) return;
  throw InputError{fmt::format(
      "{} has BOINC's server {}, and Burro needs 1.6 or later: an older one marks honest work invalid whenever a check "
      "must wait. Upgrade it; nothing was changed",
      root.string(), is_old_release ? "1." + release.str(1) : "from before 1.6")};
}

void put_scripts_and_templates_in_place(const fs::path& root) {
  for (const std::string command : {"validate", "compare", "assimilate", "feed", "audit", "report"}) {
    const TemplateValues values{
        {"PROGRAM", shell_word(system::program_path())}, {"COMMAND", command}, {"PROJECT", shell_word(root)}};
    const char* wrapper = command == "validate" || command == "compare" ? "validator_wrapper.sh" : "wrapper.sh";
    install::put_in_place({"bin/burro_" + command, filled(embedded_template(wrapper), values), true});
  }
  for (const Kind& kind : kinds()) {
    for (const std::string& name : {kind.app_name() + "_in", kind.app_name() + "_out"}) {
      const fs::path path = fs::path{"templates"} / name;
      if (!file_exists(path)) install::put_in_place({path, std::string{embedded_template(name)}});
    }
  }
  install::put_in_place({"download/burro_app_info.xml",
                         filled(embedded_template("app_info.xml"), {{"API_VERSION", boinc::api_version()}})});
}

}  // namespace

Installation install_into_project(const fs::path& root, const std::vector<fs::path>& packages) {
  require_boinc_project(root);
  require_recent_server(root);
  // The settings and packages are read first, so that nothing changes if one of them is bad.
  const fs::path folder = fs::canonical(root);
  const XmlFile config{folder / "config.xml", "boinc"};
  const XmlFile apps{folder / "project.xml", "boinc"};
  const XmlFile classes{folder / "plan_class_spec.xml", "plan_classes"};
  const std::vector<PlatformBuild> builds = builds_from(packages);
  Project project{folder, Project::IfMissing::kCreate};
  fs::current_path(folder);

  Installation done;
  if (!file_exists(classes.path())) {
    done.steps.emplace_back(
        "If other apps use BOINC's built-in plan classes, add those to the new plan_class_spec.xml.");
  }
  const AppChoice choice = choose_apps(project, apps.root());
  const auto register_name = [&](const char* what, const std::string& name, const std::string& title) {
    merge(apps.root(),
          fmt::format("<boinc><{0}><name>{1}</name><user_friendly_name>{2}</user_friendly_name></{0}></boinc>", what,
                      name, title),
          "name");
  };
  for (const App& app : choice.offered) {
    done.apps.push_back(app.name());
    register_name("app", app.name(), app.title());
    for (const PlatformBuild& build : builds) merge(classes.root(), build.plan_classes(app), "name");
  }
  for (const PlatformBuild& build : builds) {
    done.platforms.push_back(build.platform);
    register_name("platform", build.platform, build.platform);
  }
  if (!choice.without_room.empty()) {
    done.steps.push_back(
        fmt::format("BOINC has room for 10 apps, so these were left out: {}. To offer one, deprecate another.",
                    fmt::join(choice.without_room, ", ")));
  }
  for (const std::string& note : configure(config, choice.offered)) done.steps.push_back(note);

  done.version = put_versions_in_place(builds, choice.offered);
  put_scripts_and_templates_in_place(folder);
  for (const XmlFile* file : {&classes, &apps, &config}) save_settings(*file);
  done.steps.insert(done.steps.end(), {"Register the apps: bin/xadd", "Sign and publish them: bin/update_versions",
                                       "Start the daemons: bin/stop; bin/start"});
  return done;
}

}  // namespace burro::server
