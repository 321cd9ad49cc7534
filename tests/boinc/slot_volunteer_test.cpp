// What a task owes its volunteer: their settings, their secrets, and word of what it found.
#include <unistd.h>

#include <csignal>

#include "tests/boinc/slot_fixture.h"

namespace burro::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

constexpr const char* kAnNvidiaGpu = "<gpu_type>NVIDIA</gpu_type>\n<gpu_device_num>0</gpu_device_num>\n";

std::string web_preferences(const std::string& tags) {
  return "<project_preferences>\n" + tags + "\n</project_preferences>\n";
}

// 97 is the delay record below 100, 27 the glide record, and 27 has the highest peak.
TEST_F(Slot, TheLogEndsWithTheBestFindAndNamesNeitherTheUploadNorATotal) {
  for (const auto& [goal, find] : {std::pair{"delay", "97 takes 118 steps to reach 1"},
                                   {"glide", "27 takes 96 steps to fall below itself"},
                                   {"converge", "27 climbs as high as 9232"}}) {
    write_unit(goal, "2", "98");
    know_the_answer();
    expect_finish();
    EXPECT_THAT(log(), ContainsRegex(fmt::format("Best find: {}\n[^\n]*called boinc_finish\\(0\\)\n$", find)));
  }
  EXPECT_THAT(log(), AllOf(HasSubstr("Wrote result.json"), Not(HasSubstr("1730901990")), Not(HasSubstr("3117"))));
}

TEST_F(Slot, TheLogOfATrainingTaskEndsWithItsAccuracyAndHidesBothUploads) {
  folder_.write("slot/model.safetensors", "<soft_link>../projects/p/output_r1730901990_1</soft_link>\n");
  folder_.write("slot/d.csv", "a,label\n-1,0\n1,1\n");
  folder_.write("unit.json", R"({"kind": "train", "data": {"x": "d.csv"}, "net": "2n", "epochs": 99,
                                 "optimizer": {"name": "sgd", "rate": 1}})");
  ASSERT_THAT(run_to_end(task()), exits(0)) << log();
  EXPECT_THAT(log(), AllOf(HasSubstr("Best find: a net that gets 100.00% of the training samples right"),
                           HasSubstr("Wrote model.safetensors"), Not(HasSubstr("1730901990"))));
}

TEST_F(Slot, WithoutTheClientsSharedMemoryATaskSaysSoAndWaits) {
  assign(fmt::format("<shm_key>-1</shm_key>\n<client_pid>{}</client_pid>", getpid()));
  EXPECT_THAT(expect_temporary_exit(), HasSubstr("60\ncannot open the memory that the client shares"));
  EXPECT_FALSE(folder_.has("slot/checkpoint"));
}

TEST_F(Slot, TheMachinesSleepDoesNotCountAgainstTheDeadline) {
  write_unit("converge", "2^71", "1e13");
  pretend_gpus("NVIDIA Corporation");
  play_fault("sleep");
  assign(fmt::format("{}<computation_deadline>{}</computation_deadline>", kAnNvidiaGpu, std::time(nullptr) + 86'400));
  ChildProcess process{task({"--checkpoint-every", "600"})};
  // The jump makes a checkpoint due, which comes after the look at the deadline.
  process.wait_until([&] { return folder_.has("slot/checkpoint") || folder_.has("slot/boinc_finish_called"); });
  process.send_signal(SIGTERM);
  EXPECT_THAT(process.wait(), exits(0));
  EXPECT_THAT(log(), AllOf(HasSubstr("has slept"), Not(HasSubstr("gives the unit back")),
                           ContainsRegex("numbers in [0-9.]+ (s|min)")));
}

TEST_F(Slot, ACpuTaskTakesItsThreadsFromTheWebPreferencesAndFollowsAChange) {
  write_unit("converge", "2^71", "2^50");
  const std::string others = "<gentle>1</gentle>\n<gpu_share>10</gpu_share>\n<ncpus>9</ncpus>\n";
  assign(web_preferences(others + "<cpu_threads>8</cpu_threads>") + "<ncpus>3</ncpus>");
  ChildProcess process{task()};
  process.wait_until([&] { return log().find("Stop: ") != std::string::npos; });
  assign(web_preferences(others + "<cpu_threads>2</cpu_threads>") + "<ncpus>3</ncpus>");
  process.wait_until([&] { return log().find("Resuming at") != std::string::npos; });
  process.send_signal(SIGTERM);
  EXPECT_THAT(process.wait(), exits(0));
  EXPECT_THAT(log(), AllOf(HasSubstr("with 3 CPU cores\n"), HasSubstr("going on with 2 CPU cores\n"),
                           HasSubstr(", 2 threads)")));
}

TEST_F(Slot, AGpuTaskTakesItsPaceFromTheWebPreferencesUnlessAnArgumentSetsIt) {
  know_the_answer();
  pretend_gpus("NVIDIA Corporation");
  assign(kAnNvidiaGpu + web_preferences("<gentle>1</gentle>\n<gpu_share>30</gpu_share>"));
  expect_finish();
  expect_finish({"--gpu-share", "45%"});
  assign(kAnNvidiaGpu + web_preferences("<gentle>0</gentle>\n<gpu_share>nan</gpu_share>"));
  expect_finish({"--gpu-share", "0"});
  EXPECT_THAT(log(), AllOf(HasSubstr(", gently, for 30% of the time\n"), HasSubstr(", gently, for 45% of the time\n"),
                           HasSubstr("device number 0\n"), HasSubstr("Ignoring the argument \"--gpu-share 0\"")));
}

}  // namespace
}  // namespace burro::test
