// However a run is stopped, the same command goes on from its checkpoint to the bytes of an unbroken run.
#include <array>
#include <csignal>
#include <random>
#include <thread>

#include "support/errors.h"
#include "tests/harness/program_fixture.h"
#include "tests/harness/test_device.h"

namespace burro::test {
namespace {

// The number that follows `label` in a log.
std::string number_after(const std::string& label, const std::string& log) {
  const std::string rest = log.substr(log.find(label) + label.size());
  return rest.substr(0, rest.find_first_not_of("0123456789"));
}

class Interruption : public ProgramTest {
 protected:
  // Empty if there is none, as for a moment while one replaces another.
  [[nodiscard]] std::string checkpoint() const try { return folder_.read("out/checkpoint"); } catch (const DiskError&) {
    return {};
  }

  void wait_for_progress(ChildProcess& process) const {
    const std::string before = checkpoint();
    process.wait_until([&] {
      const std::string now = checkpoint();
      return process.has_ended() || (!now.empty() && now != before);
    });
  }

  void expect_to_survive_kills(unsigned seed) {
    const std::array<std::string, 3> devices{"host", "llvmpipe", test_device_name()};
    std::mt19937 random{seed};
    const std::string expected = unbroken_result(test_device_name());
    int kills = 0;
    for (; kills < 12 && !folder_.has("out/result.json"); ++kills) {
      ChildProcess process{burro_run(devices.at(kills % devices.size()), {"--checkpoint-every", "0"})};
      // Most kills fall among the checkpoints, and the others while the program starts.
      const bool at_work = kills < 3 || random() % 4 != 0;
      if (at_work) wait_for_progress(process);
      std::this_thread::sleep_for(std::chrono::microseconds{random() % (at_work ? 40'000 : 300'000)});
      process.send_signal(SIGKILL);
      const Outcome outcome = process.wait();
      ASSERT_THAT(outcome, testing::AnyOf(exits(-SIGKILL), exits(0)));
      EXPECT_THAT(outcome.err, testing::Not(testing::HasSubstr("damaged")));
    }
    ASSERT_GE(kills, 3) << "the unit is too short to be interrupted on every device";

    EXPECT_THAT(run_to_end(burro_run(test_device_name())),
                testing::AnyOf(exits(0, "Resuming at"), exits(0, "finished already")));
    EXPECT_TRUE(folder_.read("out/result.json") == expected);
  }
};

TEST_F(Interruption, ByKillsOnChangingDevicesLeavesTheBytesOfADelayUnit) {
  write_unit("delay", "2369758462291540158831", "1e8", 300);
  expect_to_survive_kills(1);
}

TEST_F(Interruption, ByKillsOnChangingDevicesLeavesTheBytesOfAConvergeUnit) {
  write_unit("converge", "2369758462291540158831", "4e9", 300);
  expect_to_survive_kills(2);
}

TEST_F(Interruption, ByKillsOnChangingDevicesLeavesTheBytesOfAGlideUnit) {
  write_unit("glide", "2369758462291540158831", "4e9", 300);
  expect_to_survive_kills(2);
}

TEST_F(Interruption, ByKillsOnChangingDevicesLeavesTheBytesOfAVerifyUnit) {
  folder_.write("unit.json", R"({"kind": "collatz", "goal": "verify", "start": "2^71", "count": "2^71",
                                 "part": "1e10", "parts": "1e11", "min_glide": 600, "min_rise": 40})");
  expect_to_survive_kills(3);
}

TEST_F(Interruption, ByASignalSavesAndTheNextRunResumesJustThere) {
  write_unit("delay", "2^71", "2^56");
  std::string stopped_at;
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    ChildProcess process{burro_run(signal == SIGTERM ? "host" : test_device_name(), {"--checkpoint-every", "0.05"})};
    wait_for_progress(process);
    process.send_signal(signal);
    const Outcome outcome = process.wait();

    ASSERT_THAT(outcome, exits(128 + signal, "The same command resumes it"));
    EXPECT_EQ(outcome.out, "");
    if (!stopped_at.empty()) {
      EXPECT_THAT(outcome.err, testing::HasSubstr("Resuming at " + stopped_at + "\n"));
    }
    stopped_at = number_after("Stopped at ", outcome.err);
  }
  EXPECT_FALSE(folder_.has("out/result.json"));
}

TEST_F(Interruption, ByASignalDoesNotWaitForTheCompiler) {
  write_unit("delay", "1", "1000");
  environment_ = {"XDG_CACHE_HOME=" + (folder_ / "cache").string()};
  play_fault("endless-compile");
  ChildProcess process{burro_run(test_device_name())};
  process.wait_for_log("Compiling");

  process.send_signal(SIGINT);

  EXPECT_THAT(process.wait(), exits(128 + SIGINT));
}

TEST_F(Interruption, ThatDamagesTheCheckpointCostsOnlyTheWorkSinceThePreviousOne) {
  write_unit("delay", "2^71", "2e7");
  ChildProcess process{burro_run("host", {"--checkpoint-every", "0"})};
  process.wait_until([&] { return folder_.has("out/checkpoint.previous"); });
  process.send_signal(SIGTERM);
  process.wait();
  folder_.write("out/checkpoint", checkpoint().substr(0, 50));

  const Outcome outcome = run_to_end(burro_run(test_device_name()));

  EXPECT_THAT(outcome, testing::AllOf(exits(0, "Falling back to out/checkpoint.previous"), exits(0, "Resuming at")));
  EXPECT_TRUE(folder_.read("out/result.json") == unbroken_result(test_device_name()));
}

TEST_F(Interruption, ByALostDeviceNamesTheCallAndKeepsTheWork) {
  write_unit("delay", "2^71", "1e6");
  play_fault("lost-device");
  EXPECT_THAT(run_to_end(burro_run(test_device_name())),
              exits(3, "clEnqueueNDRangeKernel failed: CL_OUT_OF_RESOURCES (-5)"));

  const Outcome outcome = run_to_end(burro_run("host"));

  ASSERT_THAT(outcome, exits(0, "Resuming at"));
  EXPECT_GT(number_after("Resuming at ", outcome.err), number_after("Start: ", outcome.err));
  EXPECT_TRUE(folder_.read("out/result.json") == unbroken_result("host"));
}

}  // namespace
}  // namespace burro::test
