// The fixture of tests that drive the real `burro-project`.
#pragma once

#include <nlohmann/json.hpp>

#include "tests/harness/training_fixture.h"
#include "workunits/json.h"

namespace burro::test {

class ProjectTest : public TrainingProgramTest {
 protected:
  // `keys` has ' for each ", and no braces.
  void write_campaign(const std::string& file, std::string keys) const;
  [[nodiscard]] Command project_command(const Words& arguments) const;
  // Expects success, and gives stdout.
  std::string project(const Words& arguments) const;
  [[nodiscard]] Json status(const std::string& name) const;
  // The text of each element that an XPath finds in a file.
  [[nodiscard]] Words values_in(const std::string& file, const char* query) const;

  // Lays the folder out as BOINC's make_project does. Its tools are stand-ins that write to the database `boinc`.
  void make_boinc_folder() const;
  // An archive as from `./dev package`, whose program is a line of text.
  void make_package(const std::string& name, const std::string& platform, const std::string& program) const;
};

}  // namespace burro::test
