// A device that computes wrongly, hangs or is short of resources gives the right bytes, or none.
#include <nlohmann/json.hpp>

#include "tests/harness/test_device.h"
#include "tests/harness/training_fixture.h"

namespace burro::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

// Each unit takes far more launches than the faults let pass, so that those do under 5% of it.
class BadDevices : public TrainingProgramTest, public testing::WithParamInterface<std::string> {
 protected:
  BadDevices() {
    if (GetParam() == "train") {
      write_training_unit(8);
    } else {
      write_unit(GetParam(), "2369758462291540158831", GetParam() == "delay" ? "5e6" : "2e8",
                 GetParam() == "delay" ? 600 : 1500);
    }
    expected_ = unbroken_result(test_device_name());
  }

  Outcome run_with(const std::string& fault, const Words& options = {}) {
    play_fault(fault);
    Outcome outcome = run_to_end(burro_run(test_device_name(), options));
    environment_.clear();
    return outcome;
  }

  void expect_no_result_until_the_fault_is_gone(const std::string& logged) {
    EXPECT_FALSE(folder_.has("out/result.json"));
    EXPECT_THAT(run_to_end(burro_run(test_device_name())), exits(0, logged));
    expect_right_result();
  }

  void expect_right_result() const { EXPECT_TRUE(folder_.read("out/result.json") == expected_); }

  std::string expected_;
};

INSTANTIATE_TEST_SUITE_P(, BadDevices, testing::Values("delay", "converge", "train"),
                         [](const auto& kind) { return kind.param; });

TEST_P(BadDevices, OneThatFailsItsTestAtTheStartGetsNoWork) {
  environment_.push_back("BURRO_TEST_KERNEL=" + std::string{GetParam() == "train"   ? "pool_backward"
                                                            : GetParam() == "delay" ? "sift_delays"
                                                                                    : "sift_paths"});
  EXPECT_THAT(run_with("idle-kernel"), exits(3, "its test before the start, so it gets no work"));
  EXPECT_THAT(folder_.list("out"), testing::IsEmpty());
}

TEST_P(BadDevices, APassingFaultIsRolledBack) {
  EXPECT_THAT(run_with("overheating-once", {"--checkpoint-every", "0"}),
              exits(0, "Going back to the last checked state"));
  expect_right_result();
}

TEST_P(BadDevices, OneThatKeepsComputingWronglyIsNamedAndLeavesOnlyCheckedWork) {
  const Outcome outcome = run_with("overheating", {"--checkpoint-every", "0"});
  EXPECT_THAT(outcome, exits(3, "3 wrong answers in a row"));
  EXPECT_THAT(outcome.err, HasSubstr("burro: " + test_target().device->name));
  folder_.write("out/checkpoint", "damaged");  // the previous one must be as clean
  expect_no_result_until_the_fault_is_gone("Resuming at");
}

TEST_P(BadDevices, AHangEndsTheProcessReadyToResume) {
  const std::string fault = GetParam() == "converge" ? "stuck-call" : "stuck-queue";
  EXPECT_THAT(run_with(fault, {"--hang-after", "2"}), exits(3, "seems to hang"));
  expect_no_result_until_the_fault_is_gone("");
}

TEST_P(BadDevices, AFailedAllocationAndAFailedLaunchAreTriedAgainSmaller) {
  EXPECT_THAT(run_with("passing-shortage"),
              AllOf(exits(0, "Warning: cannot allocate"), exits(0, "Warning: cannot launch")));
  expect_right_result();
}

TEST_P(BadDevices, ATinyOrAHugeLimitOnBuffersChangesNothing) {
  for (const char* fault : {"tiny-buffers", "huge-buffers"}) {
    const Outcome outcome = run_with(fault, {"--fresh"});
    EXPECT_THAT(outcome, AllOf(exits(0), Not(exits(0, "Warning")))) << fault;
    expect_right_result();
  }
}

class DeviceTests : public ProgramTest {
 protected:
  nlohmann::json memtest(const std::string& fault, int status, const Words& options = {}) {
    play_fault(fault);
    Command command = burro({"memtest", "--device", test_device_name(), "--json"});
    command.words.insert(command.words.end(), options.begin(), options.end());
    const Outcome outcome = run_to_end(command);
    EXPECT_THAT(outcome, exits(status));
    return nlohmann::json::parse(outcome.out);
  }

  static constexpr int kMiB = 1 << 20;
};

TEST_F(DeviceTests, SelftestGivesAVerdict) {
  const Words selftest{"selftest", "--device", test_device_name()};
  const Outcome good = run_to_end(burro(selftest));
  EXPECT_THAT(good, exits(0));
  EXPECT_THAT(good.out, HasSubstr(test_target().device->name + ", passes"));

  play_fault("idle-kernel");
  environment_.emplace_back("BURRO_TEST_KERNEL=spread_up");
  const Outcome wrong = run_to_end(burro(selftest));
  EXPECT_THAT(wrong, exits(1));
  EXPECT_THAT(wrong.out, AllOf(HasSubstr("COMPUTES WRONGLY"), HasSubstr("wrong answer in the kernel spread_up")));

  environment_.clear();
  play_fault("no-memory");
  const Outcome unable = run_to_end(burro(selftest));
  EXPECT_THAT(unable, exits(3));
  EXPECT_THAT(unable.out, HasSubstr("no fault in the hardware"));
}

TEST_F(DeviceTests, MemtestKeepsToItsLimitAndBeginsWithTheVerdict) {
  const Outcome outcome = run_to_end(burro({"memtest", "--device", test_device_name(), "--limit", "24M"}));
  EXPECT_THAT(outcome, exits(0));
  EXPECT_THAT(outcome.out, testing::StartsWith("Ready: at least 24 MiB can be used."));
}

TEST_F(DeviceTests, MemtestFindsAPlantedBadBit) {
  const nlohmann::json answer = memtest("bad-bit", 1, {"--limit", "20M"});
  EXPECT_EQ(answer.at("verdict"), "wrong_data");
  EXPECT_EQ(answer.at("wrong_words"), 1);
  EXPECT_EQ(answer.at("wrong_bits"), 1 << 13);
  EXPECT_EQ(answer.at("first_wrong_byte"), 4000);
}

TEST_F(DeviceTests, MemtestDoesNotTakeARefusalForAFault) {
  const nlohmann::json answer = memtest("small-memory", 0, {"--overcommit"});
  EXPECT_EQ(answer.at("verdict"), "small_tasks_only");
  EXPECT_EQ(answer.at("claimed_bytes"), 64 * kMiB);
  EXPECT_EQ(answer.at("largest_buffer_bytes"), 16 * kMiB);
  EXPECT_EQ(answer.at("tested_bytes"), 39 * kMiB);
  EXPECT_EQ(answer.at("end"), "could_not_allocate");
  EXPECT_EQ(answer.at("overcommitted").at("end"), "could_not_allocate");
}

TEST_F(DeviceTests, MemtestLeavesRoomForTheDesktopAndSeesADriverSpill) {
  const nlohmann::json answer = memtest("spilling-memory", 0, {"--overcommit"});
  EXPECT_EQ(answer.at("tested_bytes"), 48 * kMiB);
  EXPECT_EQ(answer.at("overcommitted").at("tested_bytes"), 80 * kMiB);
  EXPECT_EQ(answer.at("migrated").at("tested_bytes"), 80 * kMiB);
}

TEST_F(DeviceTests, MemtestSaysWhenItCouldNotTest) {
  EXPECT_EQ(memtest("no-memory", 3).at("verdict"), "could_not_test");
}

}  // namespace
}  // namespace burro::test
