#include "server/boinc/install.h"

#include <fmt/core.h>

#include <boost/algorithm/string/replace.hpp>

#include "server/boinc/app_versions.h"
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

pugi::xml_node child_of(pugi::xml_node parent, const char* name) {
  return parent.child(name).empty() ? parent.append_child(name) : parent.child(name);
}

// Adds each element of `additions` unless one has the same text in `key`, so the operator's edits stay.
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

void put_scripts_and_templates_in_place(const fs::path& root) {
  for (const char* command : {"validate", "compare", "assimilate", "feed", "audit"}) {
    const TemplateValues values{
        {"PROGRAM", shell_word(system::program_path())}, {"COMMAND", command}, {"PROJECT", shell_word(root)}};
    install::put_in_place(
        {fmt::format("bin/burro_{}", command), filled(embedded_template("wrapper.sh"), values), true});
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
  // The settings and packages are read first, so that nothing changes if one of them is bad.
  const fs::path folder = fs::canonical(root);
  const XmlFile config{folder / "config.xml", "boinc"};
  const XmlFile apps{folder / "project.xml", "boinc"};
  const XmlFile classes{folder / "plan_class_spec.xml", "plan_classes"};
  const std::vector<PlatformBuild> builds = builds_from(packages);
  const Project project{folder, Project::IfMissing::kCreate};
  fs::current_path(folder);

  Installation done;
  if (!file_exists(classes.path())) {
    done.steps.emplace_back(
        "If other apps use BOINC's built-in plan classes, add those to the new plan_class_spec.xml.");
  }
  std::vector<TemplateValues> each_app;
  for (const Kind& kind : kinds()) {
    done.apps.push_back(kind.app_name());
    each_app.push_back({{"APP", kind.app_name()}});
    merge(apps.root(),
          fmt::format("<boinc><app><name>{}</name><user_friendly_name>{}</user_friendly_name></app></boinc>",
                      kind.app_name(), kind.title),
          "name");
  }
  for (const PlatformBuild& build : builds) {
    done.platforms.push_back(build.platform);
    merge(classes.root(), build.plan_classes, "name");
    merge(
        apps.root(),
        fmt::format("<boinc><platform><name>{0}</name><user_friendly_name>{0}</user_friendly_name></platform></boinc>",
                    build.platform),
        "name");
  }
  // BOINC's default lets one volunteer compute every copy of a unit, which would prove nothing.
  child_of(child_of(config.root(), "config"), "one_result_per_user_per_wu").text() = "1";
  merge(child_of(config.root(), "daemons"), filled(embedded_template("daemons.xml"), {}, each_app), "output");

  done.version = put_versions_in_place(builds);
  put_scripts_and_templates_in_place(folder);
  for (const XmlFile* file : {&classes, &apps, &config}) save_settings(*file);
  done.steps.insert(done.steps.end(), {"Register the apps: bin/xadd", "Sign and publish them: bin/update_versions",
                                       "Start the daemons: bin/stop; bin/start"});
  return done;
}

}  // namespace burro::server
