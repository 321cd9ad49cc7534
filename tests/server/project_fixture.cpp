#include "tests/server/project_fixture.h"

#include <fmt/core.h>

#include <sstream>

#include "support/gzip.h"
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

void ProjectTest::make_boinc_project() const {
  folder_.write("config.xml",
                "<boinc><config><db_passwd>secret</db_passwd><one_result_per_user_per_wu>0</one_result_per_user_per_wu>"
                "</config><daemons><daemon><cmd>feeder</cmd></daemon></daemons></boinc>");
  folder_.write("project.xml", "<boinc><app><name>other</name></app></boinc>");
  for (const char* place : {"tmp_host/.keep", "download/.keep", "upload/.keep", "jobs"}) folder_.write(place, "");
  const std::map<std::string, std::string> tools{
      {"create_work",
       R"(test ! -e broken || { echo no database; exit 1; }; cat >>jobs; echo "$*" >>calls; cp "$5" input_template)"},
      {"stage_file_native", R"(for file in "$1"/*; do touch "download/${file##*/}.md5"; mv "$file" download; done)"},
      {"dir_hier_path", R"(echo "$PWD/download/$1")"},
      {"cancel_jobs", R"(echo "$2" >>cancelled)"}};
  for (const auto& [name, text] : tools) {
    folder_.write("bin/" + name, "#!/bin/sh\n" + text + "\n");
    std::filesystem::permissions(folder_ / "bin" / name, std::filesystem::perms::owner_all);
  }
  project({"install", "."});
}

std::vector<ProjectTest::Job> ProjectTest::all_jobs() const {
  std::vector<Job> jobs;
  std::istringstream lines{folder_.read("jobs")};
  for (std::string line; std::getline(lines, line);) {
    std::istringstream stream{line};
    const Words words{std::istream_iterator<std::string>{stream}, {}};
    EXPECT_EQ(words.at(0), "--wu_name");
    jobs.push_back({words.at(1), {words.begin() + 2, words.end()}});
  }
  return jobs;
}

std::vector<ProjectTest::Job> ProjectTest::feed(int jobs) const {
  const auto before = std::ssize(all_jobs());
  EXPECT_THAT(run_to_end(script("feed", {"--jobs", std::to_string(jobs)})), exits(0));
  const std::vector<Job> all = all_jobs();
  return {all.begin() + before, all.end()};
}

Words ProjectTest::upload(const Job& job, int copy) const {
  const TemporaryFolder slot;
  for (const std::string& file : job.files) {
    slot.write(file == job.files.front() ? "unit.json" : file.substr(file.rfind('_') + 1),
               folder_.read("download/" + file));
  }
  EXPECT_THAT(run_to_end(burro({"run", slot / "unit.json", "--out", slot.path(), "--device", "host"})), exits(0));
  Words paths;
  for (const char* output : {"result.json", "model.safetensors"}) {
    if (!slot.has(output)) continue;
    paths.push_back(folder_ / fmt::format("upload/{}_{}_r12345_{}", job.name, copy, paths.size()));
    folder_.write(paths.back(), gzipped(slot.read(output)));
  }
  return paths;
}

Command ProjectTest::script(const std::string& name, const Words& first, const Words& second) const {
  Command command{.words = {folder_ / ("tmp_host/../bin/burro_" + name)},
                  .folder = folder_ / "tmp_host",
                  .environment = environment_};
  for (const Words* words : {&first, &second}) command.words.insert(command.words.end(), words->begin(), words->end());
  return command;
}

void ProjectTest::assimilate(const Words& uploads) const {
  EXPECT_THAT(run_to_end(script("assimilate", {"17"}, uploads)), exits(0));
}

}  // namespace burro::test
