#include "tests/harness/program_fixture.h"

#include <set>

#include "tests/harness/fallbacks.h"
#include "tests/harness/paths.h"

namespace burro::test {

Command ProgramTest::burro(const Words& arguments) const {
  const char* other = std::getenv("BURRO_TEST_PROGRAM");
  Command command{.words = {other != nullptr ? other : built_file("burro").string()},
                  .folder = folder_.path(),
                  .environment = environment_};
  command.words.insert(command.words.end(), arguments.begin(), arguments.end());
  return command;
}

std::string ProgramTest::answer_of(const Words& arguments) const {
  const Outcome outcome = run_to_end(burro(arguments));
  EXPECT_THAT(outcome, exits(0));
  return outcome.out;
}

Command ProgramTest::burro_run(const std::string& device, const Words& options) const {
  Command command = burro({"run", "unit.json", "--out", "out", "--device", device});
  command.words.insert(command.words.end(), options.begin(), options.end());
  return command;
}

void ProgramTest::write_unit(const std::string& goal, const std::string& start, const std::string& count,
                             unsigned segments) const {
  folder_.write("unit.json", R"({"kind": "collatz", "goal": ")" + goal + R"(", "start": ")" + start +
                                 R"(", "count": ")" + count + R"(", "segments": )" + std::to_string(segments) + "}");
}

std::string ProgramTest::unbroken_result(const std::string& device) const {
  const TemporaryFolder out;
  EXPECT_THAT(run_to_end(burro({"run", "unit.json", "--out", out.path(), "--device", device})), exits(0));
  return out.read("result.json");
}

void ProgramTest::play_fault(const std::string& fault) {
  const std::set<std::string> harmless{"slow", "sleep", "amd-dot", "intel-dot", "refused-binary", "broken-pocl"};
  if (!harmless.contains(fault)) allow_fallbacks();
  environment_.push_back("LD_PRELOAD=" + built_file("../lib/libfaulty_opencl.so").string());
  environment_.push_back("BURRO_TEST_FAULT=" + fault);
}

int ProgramTest::at_each_file_operation(const std::string& fault, const std::string& subfolder,
                                        const std::function<Command()>& prepare,
                                        const std::function<void(const Outcome&)>& judge) const {
  for (int operation = 1; !HasFailure(); ++operation) {
    SCOPED_TRACE(fault + " at operation " + std::to_string(operation));
    Command command = prepare();
    command.environment.insert(
        command.environment.end(),
        {"LD_PRELOAD=" + built_file("../lib/libfaulty_disk.so").string(), "BURRO_TEST_DISK_FAULT=" + fault,
         "BURRO_TEST_DISK_FOLDER=" + (folder_ / subfolder).string(),
         "BURRO_TEST_DISK_OPERATION=" + std::to_string(operation)});
    const Outcome outcome = run_to_end(command);
    judge(outcome);
    if (outcome.err.find("The disk's fault is played") == std::string::npos) return operation - 1;
  }
  return 0;
}

void ProgramTest::pretend_gpus(const std::string& vendor) {
  environment_.push_back("OPENCL_LAYERS=" + built_file("../lib/libpretend_gpu.so").string());
  environment_.push_back("BURRO_TEST_GPU_VENDOR=" + vendor);
  environment_.emplace_back("POCL_DEVICES=pthread pthread");
}

void ProgramTest::put_brake_on() {
  play_fault("slow");
  folder_.write(kBrake, "");
  environment_.push_back("BURRO_TEST_BRAKE=" + (folder_ / kBrake).string());
}

testing::Matcher<const Outcome&> exits(int status, const std::string& logged) {
  return testing::AllOf(testing::Field("status", &Outcome::status, status),
                        testing::Field("stderr", &Outcome::err, testing::HasSubstr(logged)));
}

}  // namespace burro::test
