#include "server/boinc/install.h"

#include <fmt/core.h>

#include <boost/algorithm/string/replace.hpp>
#include <cmath>

#include "server/boinc/templates.h"
#include "server/boinc/tools.h"
#include "server/project/project.h"
#include "support/files.h"
#include "support/installation.h"
#include "support/sha256.h"
#include "support/text.h"
#include "worker/boinc/boinc_host.h"
#include "worker/boinc/install/payload.h"
#include "worker/kinds.h"
#include "workunits/unit_file.h"

namespace burro::server {
namespace {

namespace fs = std::filesystem;
using install::File;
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

// Returns the files of one app version. BOINC never lets a published file change, so each name holds a digest.
std::vector<File> version_files() {
  const auto published = [](File file) {
    file.name = fmt::format("burro_{}_{}", sha256(file.bytes).substr(0, 16), file.name.filename().string());
    return file;
  };
  std::vector<File> files{published({"launcher.sh", std::string{embedded_template("launcher.sh")}, true})};
  std::vector<TemplateValues> entries;
  for (const File& file : install::read_payload(system::program_path().replace_filename(install::kProgramName))) {
    files.push_back(published(file));
    entries.push_back({{"PHYSICAL_NAME", files.back().name.string()}, {"NAME", file.name.string()}});
  }
  const TemplateValues values{{"LAUNCHER", files.front().name.string()}, {"API_VERSION", BoincHost::api_version()}};
  files.push_back({"version.xml", filled(embedded_template("version.xml"), values, entries)});
  return files;
}

// Returns the highest version if it holds these very files, and otherwise the next, since hosts are given the highest.
std::string version_for(const std::vector<File>& files) {
  long highest = 0;
  bool is_other = false;
  for (const Kind& kind : kinds()) {
    const fs::path app = fs::path{"apps"} / kind.app_name();
    if (!file_exists(app)) continue;
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator{app}) {
      if (entry.path().filename() != "version.xml") continue;
      const long number = std::lround(100 * std::atof(entry.path().lexically_relative(app).begin()->c_str()));
      if (number > highest) is_other = false;
      highest = std::max(highest, number);
      if (number == highest && read_file(entry, kMaxUnitBytes) != files.back().bytes) is_other = true;
    }
  }
  const long number = std::max(highest + (is_other ? 1 : 0), 100L);
  return fmt::format("{}.{:02}", number / 100, number % 100);
}

std::string put_versions_in_place(const std::string& plan_classes) {
  pugi::xml_document classes;
  classes.load_string(plan_classes.c_str());
  const std::vector<File> files = version_files();
  std::string version = version_for(files);
  for (const Kind& kind : kinds()) {
    for (const pugi::xml_node plan_class : classes.first_child()) {
      const fs::path folder = fs::path{"apps"} / kind.app_name() / version /
                              fmt::format("{}__{}", system::boinc_platform(), plan_class.child_value("name"));
      for (const File& file : files) install::put_in_place({folder / file.name, file.bytes, file.is_program});
    }
  }
  return version;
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
                         filled(embedded_template("app_info.xml"), {{"API_VERSION", BoincHost::api_version()}})});
}

}  // namespace

Installation install_into_project(const fs::path& root) {
  require_boinc_project(root);
  // The settings are read first, so that nothing changes if one of them cannot be parsed.
  const fs::path folder = fs::canonical(root);
  const XmlFile config{folder / "config.xml", "boinc"};
  const XmlFile apps{folder / "project.xml", "boinc"};
  const XmlFile classes{folder / "plan_class_spec.xml", "plan_classes"};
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
  const std::string plan_classes =
      filled(embedded_template("plan_class_spec.xml"), {{"GLIBC", std::to_string(system::glibc_version())}});
  merge(classes.root(), plan_classes, "name");
  // BOINC's default lets one volunteer compute every copy of a unit, which would prove nothing.
  child_of(child_of(config.root(), "config"), "one_result_per_user_per_wu").text() = "1";
  merge(child_of(config.root(), "daemons"), filled(embedded_template("daemons.xml"), {}, each_app), "output");

  done.version = put_versions_in_place(plan_classes);
  put_scripts_and_templates_in_place(folder);
  for (const XmlFile* file : {&classes, &apps, &config}) save_settings(*file);
  done.steps.insert(done.steps.end(), {"Register the apps: bin/xadd", "Sign and publish them: bin/update_versions",
                                       "Start the daemons: bin/stop; bin/start"});
  return done;
}

}  // namespace burro::server
