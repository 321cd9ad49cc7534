// How a task starts, pauses, fails and ends.
#include <fmt/core.h>
#include <unistd.h>

#include <csignal>
#include <fstream>
#include <thread>

#include "support/system.h"
#include "tests/boinc/slot_fixture.h"

namespace burro::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

TEST_F(Slot, AStartAfterTheEndWritesTheSameOutputAgainWithoutSearching) {
  know_the_answer();
  expect_finish();
  folder_.write("projects/p/output_r1730901990_0", "damaged");
  expect_finish({"boinc"});
  EXPECT_THAT(log(), HasSubstr("Did 0 numbers"));
  EXPECT_THAT(folder_.read("slot/result.json"), StartsWith("<soft_link>"));
}

TEST_F(Slot, UnknownAndBrokenArgumentsAreLoggedAndIgnored) {
  know_the_answer();
  assign("<ncpus>4</ncpus>");
  expect_finish({"stray", "--", "--help", "-x", "--device", "seven", "--key=" + std::string{kAccountKey}, "gentle",
                 "--checkpoint-every", "--nthreads", "1", "--nthreads", "2", "run"});
  for (const char* argument : {"stray", "--help", "-x", "--device seven", "--key=[account key]", "run"}) {
    EXPECT_THAT(log(), HasSubstr(fmt::format("Ignoring the argument \"{}\"", argument)));
  }
  EXPECT_THAT(log(), AllOf(HasSubstr("2 CPU cores, gently"), Not(HasSubstr(std::string{kAccountKey}))));
}

TEST_F(Slot, ASubcommandOrAQuestionIsNoTask) {
  EXPECT_THAT(run_to_end(task({"devices"})).out, HasSubstr("Chosen"));
  EXPECT_THAT(run_to_end(task({"--version"})).out, StartsWith("Burro"));
  EXPECT_THAT(run_to_end(task({"boinc", "--help"})).out, HasSubstr("--nthreads"));
  EXPECT_FALSE(folder_.has("slot/stderr.txt"));
}

TEST_F(Slot, ACpuTaskGetsOnlyItsShareOfTheCores) {
  know_the_answer();
  assign("<ncpus>3.5</ncpus>");
  expect_finish({"--nthreads", "6"});
  EXPECT_THAT(log(), HasSubstr(", 3 threads)"));
}

TEST_F(Slot, ACpuTaskUsesTheCpuEngineRatherThanAGpu) {
  know_the_answer();
  pretend_gpus("NVIDIA Corporation");
  expect_finish({"--device", "0"});
  EXPECT_THAT(log(), HasSubstr("Device: cpu ("));
}

TEST_F(Slot, TheDeviceArgumentCountsOnlyWhereTheInitDataHasNoNumber) {
  know_the_answer();
  pretend_gpus("NVIDIA Corporation");
  assign_gpu("NVIDIA", 0);
  expect_finish({"--device", "1"});
  EXPECT_THAT(log(), AllOf(HasSubstr("Device 0:"), Not(HasSubstr("Device 1:"))));
  assign_gpu("NVIDIA", -1);
  expect_finish({"--device", "1"});
  EXPECT_THAT(log(), HasSubstr("Device 1:"));
}

TEST_F(Slot, AMissingGpuIsWaitedForLongerEachTimeAndNeverReplaced) {
  pretend_gpus("NVIDIA Corporation");
  assign_gpu("ATI", 0);
  EXPECT_THAT(expect_temporary_exit(), AllOf(StartsWith("60\nOpenCL does not show"), Not(HasSubstr("notice"))));
  EXPECT_THAT(expect_temporary_exit(), StartsWith("120\n"));
  EXPECT_THAT(log(), Not(HasSubstr("exclude_gpu")));
  EXPECT_THAT(expect_temporary_exit(), AllOf(StartsWith("240\n"), HasSubstr("\nnotice")));
  EXPECT_THAT(log(), AllOf(HasSubstr("exclude_gpu"), Not(HasSubstr("Device 0"))));
}

TEST_F(Slot, ALostDeviceMeansARetryFromTheCheckpoint) {
  write_unit("converge", "2^71", "1e9");
  know_the_answer();
  use_a_gpu();
  play_fault("lost-device");
  EXPECT_THAT(expect_temporary_exit(), AllOf(StartsWith("60\n"), HasSubstr("CL_OUT_OF_RESOURCES")));
  environment_.clear();
  use_a_gpu();
  expect_finish();
  EXPECT_THAT(log(), HasSubstr("Resuming at"));
}

TEST_F(Slot, SoDoesADriverThatCrashesOrHangs) {
  write_unit("converge", "2^71", "2^50");
  use_a_gpu();
  play_fault("crash");
  EXPECT_THAT(expect_temporary_exit({"--checkpoint-every", "0"}),
              AllOf(StartsWith("60\n"), HasSubstr("crashed (Segmentation fault)")));
  EXPECT_THAT(log(), HasSubstr("libfaulty_opencl.so"));
  play_fault("abort");
  EXPECT_THAT(expect_temporary_exit(), AllOf(StartsWith("120\n"), HasSubstr("crashed (Aborted)")));
  EXPECT_THAT(log(), HasSubstr("Resuming at"));
  play_fault("stuck-call");
  EXPECT_THAT(expect_temporary_exit({"--hang-after", "2"}), AllOf(StartsWith("240\n"), HasSubstr("seems to hang")));
}

TEST_F(Slot, FailuresAddUpWhileEachStartGetsOnlyALittleWay) {
  write_unit("converge", "2^71", "2^50");
  use_a_gpu();
  play_fault("lost-device");
  EXPECT_THAT(expect_temporary_exit(), StartsWith("60\n"));
  EXPECT_THAT(expect_temporary_exit(), StartsWith("120\n"));
  EXPECT_THAT(log(), HasSubstr("Resuming at"));
}

TEST_F(Slot, WorkThatCannotBeCheckpointedDoesNotEndARowOfFailuresButOtherWorkDoes) {
  know_the_answer();
  folder_.write("slot/checkpoint.tmp/obstacle", "");
  EXPECT_THAT(expect_temporary_exit(), StartsWith("60\n"));
  EXPECT_THAT(expect_temporary_exit(), StartsWith("120\n"));
  std::filesystem::remove_all(folder_ / "slot/checkpoint.tmp");
  expect_finish();
  EXPECT_FALSE(folder_.has("slot/failures_in_a_row"));
}

TEST_F(Slot, AnotherUnitsCheckpointAndAnUnusableCacheFolderCostOnlyTime) {
  folder_.write("projects/p/burro_cache", "a file in the way");
  know_the_answer();
  use_a_gpu();
  expect_finish();
  write_unit("converge", "2^71", "2e7");
  know_the_answer();
  expect_finish();
  EXPECT_THAT(log(),
              AllOf(HasSubstr("begins again"), HasSubstr("Warning: cannot write in"), Not(HasSubstr("Resuming"))));
  EXPECT_TRUE(folder_.has("slot/burro_cache/burro"));
}

TEST_F(Slot, ALockedFolderOrAnUnreadableInputMeansARetryFromTheSameCheckpoint) {
  know_the_answer();
  expect_finish();
  remove(folder_ / "slot/boinc_finish_called");
  {
    const system::FolderLock lock{folder_ / "slot"};
    EXPECT_THAT(expect_temporary_exit(), HasSubstr("another run is using"));
  }
  folder_.write("slot/unit.json", "<soft_link>/proc/self/mem</soft_link>\n");  // reading its start fails with EIO
  EXPECT_THAT(expect_temporary_exit(), HasSubstr("Input/output error"));
  folder_.write("slot/unit.json", "<soft_link>../unit.json</soft_link>\n");
  expect_finish();
  EXPECT_THAT(log(), AllOf(HasSubstr("Did 0 numbers"), Not(HasSubstr("begins again"))));
}

TEST_F(Slot, AUnitTooLargeForTheGpuEndsAtOnceUnlessItHasRunHereBefore) {
  pretend_gpus("NVIDIA Corporation");
  folder_.write("slot/d.csv", "a,label\n1,0\n2,1\n");
  folder_.write("unit.json", R"({"kind": "train", "data": {"x": "d.csv"}, "net": "2500n-2500n-2n"})");
  assign_gpu("NVIDIA", 0);
  play_fault("small-memory");
  EXPECT_THAT(run_to_end(task()), exits(3));
  EXPECT_THAT(log(), AllOf(HasSubstr("MiB of memory, and"), HasSubstr("offers 64 MiB"), Not(HasSubstr("exclude_gpu"))));

  assign("<ncpus>1</ncpus>");
  ASSERT_THAT(run_to_end(task()), exits(0));
  remove(folder_ / "slot/boinc_finish_called");
  assign_gpu("NVIDIA", 0);
  EXPECT_THAT(expect_temporary_exit(), AllOf(StartsWith("60\nthe unit needs"), Not(HasSubstr("exclude"))));
}

// The test plays the client, whose first channel in the shared file is a byte that says "full", and then the text.
TEST_F(Slot, TheCpuThrottleCostsNoCheckpointButALongPauseGetsOne) {
  write_unit("converge", "2^71", "2^50");
  assign(fmt::format("<shm_key>-1</shm_key>\n<client_pid>{}</client_pid>\n<checkpoint_period>600</checkpoint_period>",
                     getpid()));
  folder_.write("slot/boinc_mmap_file", std::string(8192, '\0'));
  ChildProcess process{task()};
  const auto tell = [&](const std::string& request) {
    std::fstream channel{folder_ / "slot/boinc_mmap_file", std::ios::in | std::ios::out};
    channel.seekp(1) << request << '\0' << std::flush;
    channel.seekp(0) << '\1' << std::flush;
    process.wait_until([&] { return folder_.read("slot/boinc_mmap_file").front() == '\0'; });
    std::this_thread::sleep_for(std::chrono::milliseconds{300});
  };
  process.wait_until([&] { return folder_.read("slot/boinc_mmap_file").find("<fraction_done>") != std::string::npos; });
  for (int cycle = 0; cycle < 4; ++cycle) {
    tell("<suspend/>");
    tell("<resume/>");
  }
  EXPECT_FALSE(folder_.has("slot/checkpoint"));
  tell("<suspend/>");
  process.wait_until([&] { return folder_.has("slot/checkpoint"); });
  EXPECT_EQ(log().find("Suspending at"), log().rfind("Suspending at"));
}

// The client's deadline comes early by the volunteer's buffer of work.
TEST_F(Slot, ATaskThatCannotMeetItsDeadlineGivesTheUnitBack) {
  write_unit("converge", "2^71", "2^56");
  pretend_gpus("NVIDIA Corporation");
  put_brake_on();
  assign(
      fmt::format("<gpu_type>NVIDIA</gpu_type>\n<gpu_device_num>0</gpu_device_num>\n"
                  "<computation_deadline>{}</computation_deadline>\n"
                  "<global_preferences>\n<work_buf_min_days>10</work_buf_min_days>\n</global_preferences>",
                  std::time(nullptr) - 3 * 24 * 3600));
  EXPECT_THAT(run_to_end(task()), exits(3));
  EXPECT_THAT(log(), HasSubstr("more, and its deadline is in 6 d 23 h, so it gives the unit back"));
}

TEST_F(Slot, ALackOfDeviceMemoryOrOfDiskMeansARetry) {
  folder_.fill_disk_for("projects/p/output_r1730901990_0");
  EXPECT_THAT(expect_temporary_exit(), AllOf(HasSubstr("No space left"), Not(HasSubstr("1730901990"))));
  EXPECT_THAT(log(), AllOf(HasSubstr("cannot write result.json"), Not(HasSubstr("1730901990"))));
  use_a_gpu();
  play_fault("no-memory");
  EXPECT_THAT(expect_temporary_exit(), HasSubstr("CL_MEM_OBJECT_ALLOCATION_FAILURE"));
}

TEST_F(Slot, AnUnfitGpuBacksOffForOverADayBeforeItFailsOneTask) {
  pretend_gpus("NVIDIA Corporation");
  assign_gpu("NVIDIA", 1);
  play_fault("failed-compile");
  int waited = 0;
  for (int start = 0; start < 12; ++start) waited += std::stoi(expect_temporary_exit());
  EXPECT_GT(waited, 24 * 3600);
  EXPECT_THAT(log(), HasSubstr("<exclude_gpu>\n  <url>http://127.0.0.1/a&amp;b/</url>\n  <type>NVIDIA</type>\n"
                               "  <device_num>1</device_num>\n  <app>burro_collatz</app>\n</exclude_gpu>"));
  EXPECT_THAT(run_to_end(task()), exits(3));
  EXPECT_THAT(log(), HasSubstr("giving up"));
}

TEST_F(Slot, ABadUnitIsAFinalErrorWithItsReason) {
  folder_.write("unit.json", R"({"kind": "collatz", "start": 0, "count": 5})");
  EXPECT_THAT(run_to_end(task()), exits(2));
  EXPECT_THAT(log(), HasSubstr(R"(unit.json: "start" must be at least 1)"));
  EXPECT_THAT(folder_.read("slot/boinc_finish_called"), StartsWith("2"));
}

TEST_F(Slot, ARequestToQuitIsAnsweredEvenWhileTheDriverCompiles) {
  use_a_gpu();
  play_fault("endless-compile");
  ChildProcess process{task()};
  process.wait_until([&] { return log().find("Compiling") != std::string::npos; });
  process.send_signal(SIGTERM);
  EXPECT_THAT(process.wait(), exits(0));
  EXPECT_FALSE(folder_.has("slot/boinc_finish_called"));
}

TEST_F(Slot, AHundredRestartsLeaveALogThatIsUploadedWhole) {
  write_unit("converge", "2^71", "2^50");
  for (int start = 0; start <= 100; ++start) {
    const std::string before = folder_.has("slot/checkpoint") ? folder_.read("slot/checkpoint") : "";
    const std::size_t logged = log().size();
    ChildProcess process{task({"--checkpoint-every", "0"})};
    process.wait_until([&] {
      return before.empty() ? folder_.has("slot/checkpoint") : log().find("Resuming", logged) != std::string::npos;
    });
    process.send_signal(SIGTERM);
    ASSERT_THAT(process.wait(), exits(0));
  }
  EXPECT_LT(log().size(), 63'000U);
  EXPECT_THAT(log(), AllOf(HasSubstr("Device: cpu"), HasSubstr("Start: "), Not(HasSubstr("were cut"))));
}

}  // namespace
}  // namespace burro::test
