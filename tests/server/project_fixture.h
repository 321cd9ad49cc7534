// The fixture of tests that drive the real `burro-project`, in a folder that BOINC's tools seem to have made.
#pragma once

#include <nlohmann/json.hpp>

#include "tests/harness/training_fixture.h"
#include "workunits/json.h"

namespace burro::test {

class ProjectTest : public TrainingProgramTest {
 protected:
  struct Job {
    std::string name;
    Words files;  // staged, the unit first
  };

  // `keys` has ' for each ", and no braces.
  void write_campaign(const std::string& file, std::string keys) const;
  [[nodiscard]] Command project_command(const Words& arguments) const;
  // Expects success, and gives stdout.
  std::string project(const Words& arguments) const;
  [[nodiscard]] Json status(const std::string& name) const;

  // Stand-ins for BOINC's tools. `create_work` adds its lines to the file "jobs", and its words to "calls".
  void make_boinc_project() const;
  // Gives the jobs that this call made.
  std::vector<Job> feed(int jobs) const;
  [[nodiscard]] std::vector<Job> all_jobs() const;
  // Runs a job as a volunteer does, and gives the paths of the gzipped uploads, from the daemons' folder.
  [[nodiscard]] Words upload(const Job& job, int copy = 0) const;
  // One of the daemons' scripts, as BOINC calls it.
  [[nodiscard]] Command script(const std::string& name, const Words& first, const Words& second = {}) const;
  void assimilate(const Words& uploads) const;
};

}  // namespace burro::test
