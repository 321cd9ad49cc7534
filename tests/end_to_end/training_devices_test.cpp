// Training on real drivers and failing ones, stopped and moved between them, gives the bytes of the twin.
#include <csignal>
#include <cstring>
#include <nlohmann/json.hpp>

#include "checkpoint/frame.h"
#include "support/errors.h"
#include "tests/harness/stored_bytes.h"
#include "tests/harness/test_device.h"
#include "tests/harness/training_fixture.h"

namespace burro::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

class TrainingOnDevices : public TrainingProgramTest {
 protected:
  static constexpr unsigned kPassesPerEpoch = kStepsPerEpoch + 3 + 1;  // the test set's batches, and the epoch's end

  Outcome run(const Words& options = {}) { return run_to_end(burro_run(test_device_name(), options)); }

  // 0 if there is no checkpoint, as for a moment while one replaces another.
  [[nodiscard]] std::uint64_t passes_saved() const try {
    std::uint64_t passes = 0;
    std::memcpy(&passes, frame_in(folder_.read("out/checkpoint")).value().state->data(), sizeof passes);
    return passes;
  } catch (const DiskError&) {
    return 0;
  }

  // The unit is endless, so no speed of the machine lets it finish first.
  Outcome stop_after_progress(const std::string& device, int signal) {
    write_training_unit(kEndless);
    const std::uint64_t before = passes_saved();
    ChildProcess process{burro_run(device, {"--checkpoint-every", "0"})};
    process.wait_until([&] { return passes_saved() > before; });
    process.send_signal(signal);
    return process.wait();
  }

  // Ends the run with the epoch after the checkpoint's.
  void expect_to_resume_to_the_twins_bytes(const std::string& device) {
    write_training_unit(static_cast<unsigned>(passes_saved() / kPassesPerEpoch + 2));
    EXPECT_THAT(run_to_end(burro_run(device)), exits(0, "Resuming at"));
    EXPECT_EQ(outputs(), unbroken_outputs());
  }
};

// One test, since tests that run at once would each wait for Mesa's compiler.
TEST_F(TrainingOnDevices, GivesTheTwinsBytesEverywhereAndAfterKillsInMidEpoch) {
  const Words devices{test_device_name(), "llvmpipe", "host"};
  for (const std::string changes : {"", kDivergesInEpochTwo}) {
    write_training_unit(2, changes);
    const Words twins = unbroken_outputs();
    EXPECT_EQ(unbroken_outputs(devices[0]), twins);
    EXPECT_EQ(unbroken_outputs(devices[1]), twins);
  }

  for (const std::string& device : devices) {
    for (bool is_in_mid_epoch = false; !is_in_mid_epoch;) {
      const Outcome outcome = stop_after_progress(device, SIGKILL);
      ASSERT_THAT(outcome, exits(-SIGKILL));
      EXPECT_THAT(outcome.err, Not(HasSubstr("damaged")));
      const std::uint64_t pass = passes_saved() % kPassesPerEpoch;
      is_in_mid_epoch = pass > 0 && pass < kStepsPerEpoch;
    }
  }
  expect_to_resume_to_the_twins_bytes(test_device_name());
}

TEST_F(TrainingOnDevices, GivesTheTwinsBytesWithPoclAsUsersHaveIt) {
  environment_ = {"POCL_WORK_GROUP_SPECIALIZATION=1"};
  EXPECT_EQ(unbroken_outputs(test_device_name()), unbroken_outputs());
}

TEST_F(TrainingOnDevices, SavesOnASignalAndResumesJustThere) {
  const Outcome stopped = stop_after_progress(test_device_name(), SIGINT);
  ASSERT_THAT(stopped, exits(128 + SIGINT, "The same command resumes it"));
  const std::size_t from = stopped.err.find("Stopped at ") + std::strlen("Stopped");
  const std::string position = stopped.err.substr(from, stopped.err.find(", with a checkpoint") - from);

  EXPECT_THAT(stop_after_progress("host", SIGTERM), exits(128 + SIGTERM, "Resuming" + position + "\n"));
  EXPECT_FALSE(folder_.has("out/model.safetensors"));
  expect_to_resume_to_the_twins_bytes("host");
}

TEST_F(TrainingOnDevices, AbandonsALongStepOnASignal) {
  write_training_unit(1, "'net': '32c1-8*(32c15z)-3n', 'batch': 1000");  // 3.5e11 multiplications
  ChildProcess process{burro_run("host", {"--checkpoint-every", "0"})};
  process.wait_until([&] { return folder_.has("out/checkpoint"); });

  process.send_signal(SIGINT);

  EXPECT_THAT(process.wait(), exits(128 + SIGINT, "Stopped at epoch 1/1, after step 0"));
}

TEST_F(TrainingOnDevices, KeepsWhatWasCheckpointedWhenTheDeviceIsLost) {
  write_training_unit(1);
  ASSERT_THAT(run_to_end(burro_run("host")), exits(0));
  write_training_unit(2);
  play_fault("lost-device");

  EXPECT_THAT(run(), exits(3, "CL_OUT_OF_RESOURCES"));
  EXPECT_EQ(passes_saved(), kPassesPerEpoch);
  EXPECT_THAT(run({"--checkpoint-every", "0"}), exits(3, "CL_OUT_OF_RESOURCES"));
  EXPECT_GE(passes_saved(), kPassesPerEpoch);

  expect_to_resume_to_the_twins_bytes("host");
}

TEST_F(TrainingOnDevices, StreamsSamplesThatDoNotFitWithTheSameBytes) {
  write_training_unit(2, "'data': {'holdout': 0.1}");

  EXPECT_THAT(run({"--memory-limit", "128K"}), exits(0, "the samples are streamed"));
  const Words streamed = outputs();
  EXPECT_THAT(run({"--fresh"}).err, AllOf(HasSubstr("Wrote"), Not(HasSubstr("streamed"))));

  EXPECT_EQ(streamed, outputs());
  EXPECT_EQ(streamed, unbroken_outputs());
}

TEST_F(TrainingOnDevices, DropsATilingThatComputesWronglyAndGivesUpIfAllDo) {
  play_fault("idle-product");
  EXPECT_THAT(run(), AllOf(exits(0, "dropping the tiling"), exits(0, "it gives a wrong answer")));
  EXPECT_EQ(outputs(), unbroken_outputs());

  environment_.clear();
  play_fault("idle-products");
  EXPECT_THAT(run({"--fresh"}), exits(3, "cannot multiply matrices"));
}

TEST_F(TrainingOnDevices, IsProfiledByLayerAndPass) {
  const Outcome outcome = run({"--profile"});

  for (const std::string part : {"conv1 forward", "conv1 weights", "maxpool1 backward", "dense1 backward", "loss",
                                 "optimizer", "test dense1 forward"}) {
    EXPECT_THAT(outcome.err, ContainsRegex("Profile: " + part + ": [^\n]* took [0-9.]+ ms"));
  }
  EXPECT_EQ(outputs(), unbroken_outputs());
  EXPECT_THAT(run_to_end(burro_run("host", {"--fresh", "--profile"})), exits(0, "--profile needs an OpenCL device"));
}

TEST_F(TrainingOnDevices, LogsItsManyProgramsInAFewLines) {
  ASSERT_THAT(run(), exits(0));  // the driver's own cache makes the second compilation quick
  environment_ = {"XDG_CACHE_HOME=" + (folder_ / "cache").string()};

  const Outcome outcome = run({"--fresh"});

  EXPECT_THAT(outcome, exits(0, "Compiling"));
  EXPECT_THAT(outcome.err, Not(ContainsRegex("Compiling.*Compiling")));
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("Kernel apply_operations"), Not(HasSubstr("Kernel update"))));
}

TEST_F(TrainingOnDevices, IsTimedByBench) {
  const Outcome outcome = run_to_end(burro({"bench", "mlp", "gemm", "--seconds=0", "--device", test_device_name()}));
  const auto twins =
      nlohmann::json::parse(run_to_end(burro({"bench", "MLP", "--seconds=0", "--device=host", "--json"})).out);

  EXPECT_THAT(outcome, exits(0));
  EXPECT_THAT(outcome.out, AllOf(ContainsRegex("\nmlp +[0-9.]+ ms/step"), Not(HasSubstr("lenet")),
                                 ContainsRegex("Matrix product of side [0-9]+: [0-9.]+ GFLOP/s, [0-9]+% of")));
  EXPECT_THAT(run_to_end(burro({"bench", "gemm", "--arithmetic=2", "--seconds=0", "--device", test_device_name()})).out,
              ContainsRegex("in 8 bits: [0-9.]+ GOP/s, [0-9.]+ times the device's fp32 peak"));
  EXPECT_GT(twins.at("benchmarks").at("mlp").at("ms_per_step").get<double>(), 0);
  EXPECT_THAT(run_to_end(burro({"bench", "alexnet"})), exits(2, "the choices are delay, converge, glide, verify, mlp"));
  EXPECT_THAT(run_to_end(burro({"bench", "gemm", "--device=host"})), exits(2, "gemm needs an OpenCL device"));
  EXPECT_THAT(run_to_end(burro({"bench", "--tune", "--device=host"})), exits(2, "--tune needs an OpenCL device"));
}

}  // namespace
}  // namespace burro::test
