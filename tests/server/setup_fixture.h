// The fixture of tests that set a project up: BoincTest, with the further columns and tools that this takes.
#pragma once

#include "tests/server/boinc_fixture.h"

namespace burro::test {

class SetupTest : public BoincTest {
 protected:
  SetupTest();

  // Sets one element of config.xml's <config>.
  void set(const char* name, const std::string& value) const;
  [[nodiscard]] Words setting(const std::string& name) const;
  [[nodiscard]] std::string server_warnings() const;

  // Holds a daemon's lock, as the daemon would, until the file is closed.
  [[nodiscard]] std::shared_ptr<FILE> pretend_to_run(const std::string& daemon) const;
};

}  // namespace burro::test
