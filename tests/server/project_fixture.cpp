#include "tests/server/project_fixture.h"

#include <fmt/core.h>

#include <pugixml.hpp>

#include "tests/harness/paths.h"

namespace burro::test {

void ProjectTest::write_campaign(const std::string& file, std::string keys) const {
  std::replace(keys.begin(), keys.end(), '\'', '"');
  folder_.write(file, "{" + keys + "}");
}

Command ProjectTest::project_command(const Words& arguments) const {
  Command command = burro(arguments);
  command.words.front() = built_file("burro-project");
  return command;
}

std::string ProjectTest::project(const Words& arguments) const {
  const Outcome outcome = run_to_end(project_command(arguments));
  EXPECT_THAT(outcome, exits(0));
  return outcome.out;
}

Json ProjectTest::status(const std::string& name) const {
  return Json::parse(project({"status", name, "--json"})).at("campaigns").at(0);
}

Words ProjectTest::values_in(const std::string& file, const char* query) const {
  pugi::xml_document document;
  EXPECT_TRUE(document.load_string(folder_.read(file).c_str())) << file;
  Words values;
  for (const pugi::xpath_node& found : document.select_nodes(query)) values.emplace_back(found.node().child_value());
  return values;
}

void ProjectTest::make_boinc_folder() const {
  folder_.write("config.xml", R"(<?xml version="1.0" ?>
<boinc>
    <config>
        <db_name>boinc</db_name>
        <db_passwd>secret</db_passwd>
        <upload_dir>upload</upload_dir>
        <uldl_dir_fanout>16</uldl_dir_fanout>
        <one_result_per_user_per_wu>0</one_result_per_user_per_wu>
    </config>
    <daemons>
        <daemon><cmd>feeder -d 3</cmd></daemon>
    </daemons>
</boinc>
)");
  folder_.write("project.xml", "<boinc><app><name>other</name></app></boinc>");
  for (const char* place : {"tmp_host/.keep", "download/.keep", "upload/.keep", "jobs"}) folder_.write(place, "");
  for (const char* tool : {"cancel_jobs", "create_work", "dir_hier_path", "stage_file_native"}) {
    std::filesystem::create_directories(folder_ / "bin");
    std::filesystem::create_symlink(source_file("tests/server/boinc_tools.sh"), folder_ / "bin" / tool);
  }
}

void ProjectTest::make_package(const std::string& name, const std::string& platform, const std::string& program) const {
  std::filesystem::remove_all(folder_ / "burro-1");
  folder_.write("burro-1/share/burro/platform", platform + "\n");
  folder_.write("burro-1/bin/" + program, "the program in " + name);
  const Words format = name.ends_with(".zip") ? Words{"cf", name, "--format=zip"} : Words{"czf", name, "--"};
  EXPECT_THAT(run_to_end({{"cmake", "-E", "tar", format[0], format[1], format[2], "burro-1"}, folder_.path()}),
              exits(0));
}

}  // namespace burro::test
