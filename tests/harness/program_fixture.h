// The fixture of tests that drive the real `burro`, each in a folder of its own.
#pragma once

#include <gmock/gmock.h>

#include <string>
#include <vector>

#include "tests/harness/child_process.h"
#include "tests/harness/temporary_folder.h"

namespace burro::test {

using Words = std::vector<std::string>;

class ProgramTest : public testing::Test {
 protected:
  [[nodiscard]] Command burro(const Words& arguments) const;

  // Expects success, and gives stdout.
  std::string answer_of(const Words& arguments) const;

  // `burro run unit.json --out out --device DEVICE`, and then the options.
  [[nodiscard]] Command burro_run(const std::string& device, const Words& options = {}) const;

  void write_unit(const std::string& goal, const std::string& start, const std::string& count,
                  unsigned segments = 256) const;

  // Runs unit.json to its end in a new folder, and gives the bytes of its result.
  [[nodiscard]] std::string unbroken_result(const std::string& device) const;

  // The commands made from now on meet one of the faults of faulty_opencl.cpp.
  void play_fault(const std::string& fault);

  // Runs what `prepare` gives, with the fault of faulty_disk.cpp at the first file operation in a folder, then at the
  // second, and so on until a run has no such operation. Gives how many there were.
  int at_each_file_operation(const std::string& fault, const std::string& subfolder,
                             const std::function<Command()>& prepare,
                             const std::function<void(const Outcome&)>& judge) const;
  // The commands made from now on see two GPUs of this vendor, which are PoCL, and no other device.
  void pretend_gpus(const std::string& vendor);

  // The commands made from now on only crawl until this file of the folder is removed.
  static constexpr std::string_view kBrake = "brake";
  void put_brake_on();

  TemporaryFolder folder_;
  Words environment_;  // "NAME=value", for the commands made from now on
};

// Matches an Outcome with this status whose stderr holds `logged`.
testing::Matcher<const Outcome&> exits(int status, const std::string& logged = "");

}  // namespace burro::test
