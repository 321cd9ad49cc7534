// Burro as a volunteer meets it: installed with one command, and run by the real client.
#include "tests/boinc/real_client.h"

#include <csignal>

#include "tests/harness/paths.h"

namespace burro::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class UnderTheRealClient : public ProgramTest {
 protected:
  void SetUp() override {
    const bool is_under_wine = burro({}).words.front().ends_with("burro-wine");
    if (is_under_wine && !exists(built_file("../portable/windows/bin/burro.exe")))
      GTEST_SKIP() << "burro.exe is missing";
    write_unit("converge", "2^71", "3e9");
    expected_ = unbroken_result("cpu");
  }

  void install() {
    const Outcome outcome = run_to_end(burro({"install", client_.project_folder()}));
    if (outcome.status != 0) throw std::runtime_error{outcome.err};
    EXPECT_THAT(outcome.out, Not(HasSubstr("attach the client")));
    // Linux's client cannot start burro.exe. The script that stands for that program starts it through Wine.
    if (const std::filesystem::path exe = client_.project_folder() / "burro.exe"; exists(exe)) {
      copy_file(burro({}).words.front(), exe, std::filesystem::copy_options::overwrite_existing);
    }
  }

  void offer(const std::string& name, const std::string& plan_class = "", const std::string& command_line = "") {
    project_.offer({name, folder_.read("unit.json"), plan_class, command_line});
  }

  // Returns once the client knows of a checkpoint of the task, which cannot finish while the brake is on.
  void start_braked_task(const std::string& plan_class) {
    install();
    offer("task", plan_class);
    put_brake_on();
    if (plan_class.empty()) environment_.emplace_back("BURRO_TEST_BRAKE_ON_CLOCK=1");
    client_.start(environment_);
    client_.wait_until([&] { return client_.task_number("CPU time at last checkpoint") > 0; });
    client_.wait_until([&] { return client_.task_number("fraction done") > 0; });
  }

  // A task that is still starting has nothing to save, and leaves at once.
  void wait_until_resumed_and_at_work() {
    client_.wait_for_task_log("Resuming at");
    const std::filesystem::path checkpoint = client_.project_folder() / "../../slots/0/checkpoint";
    std::error_code error;  // it is briefly missing while it is replaced
    const auto resumed_from = last_write_time(checkpoint, error);
    client_.wait_until([&] { return last_write_time(checkpoint, error) > resumed_from; });
  }

  // Returns the log that reached the project.
  std::string expect_success(const std::string& task) {
    std::filesystem::remove(folder_ / kBrake);
    const StandInProject::Report report = client_.wait_for_report(task);
    EXPECT_EQ(report.exit_status, 0) << report.log;
    EXPECT_EQ(project_.upload_of(task), expected_);
    EXPECT_THAT(report.log, Not(HasSubstr(std::string{RealClient::kAccountKey})));
    return report.log;
  }

  std::string expected_;
  StandInProject project_;
  RealClient client_{project_};
};

TEST_F(UnderTheRealClient, ACpuTaskUploadsTheBytesOfBurroRunAndABadUnitIsReportedWithItsReason) {
  install();
  offer("good", "", "run --unknown 5");
  project_.offer({"bad", R"({"kind": "collatz", "start": 0, "count": 5, "]]></stderr_out>": 1})"});
  client_.start(environment_);

  EXPECT_THAT(expect_success("good"), AllOf(HasSubstr("with 1 CPU core"), HasSubstr("Unit: good"),
                                            HasSubstr(", 1 thread)"), HasSubstr("Ignoring the argument")));
  const StandInProject::Report bad = client_.wait_for_report("bad");
  EXPECT_EQ(bad.exit_status, 2);
  EXPECT_THAT(bad.log, AllOf(HasSubstr("bad_unit.json: unknown key"), HasSubstr("called boinc_finish(2)")));
  EXPECT_THAT(client_.messages(), AllOf(HasSubstr("Found app_config.xml"), Not(HasSubstr("in app_config.xml")),
                                        Not(HasSubstr("in app_info.xml"))));
}

TEST_F(UnderTheRealClient, ACpuTaskSurvivesSuspensionBeingKilledAndRestartsOfTheClient) {
  start_braked_task("");

  client_.command_task("task", "suspend");
  client_.wait_for_task_log("Suspending at");
  client_.command_task("task", "resume");
  const double suspended_at = client_.task_number("fraction done");
  client_.wait_until([&] { return client_.task_number("fraction done") > suspended_at; });

  const auto task_id = static_cast<pid_t>(client_.task_number("PID"));
  ASSERT_GT(task_id, 1);
  kill(task_id, SIGKILL);
  wait_until_resumed_and_at_work();

  client_.quit();
  client_.wait_for_task_log("the client asks us to quit");
  client_.wait_for_task_log("with a checkpoint");
  client_.start(environment_);
  wait_until_resumed_and_at_work();

  client_.kill();
  client_.wait_for_task_log("the client is gone");
  client_.wait_for_task_log("with a checkpoint");
  client_.start(environment_);
  client_.wait_for_task_log("Resuming at");
  expect_success("task");
}

TEST_F(UnderTheRealClient, AGpuTaskQuitsWhenSuspendedAndResumesFromItsCheckpoint) {
  pretend_gpus("NVIDIA Corporation");
  start_braked_task("opencl_nvidia");

  client_.command_task("task", "suspend");
  client_.wait_for_task_log("Suspending");
  client_.wait_for_task_log("with a checkpoint");
  client_.command_task("task", "resume");
  client_.wait_for_task_log("Resuming at");
  EXPECT_THAT(expect_success("task"), HasSubstr("GPU type NVIDIA, OpenCL index 0, device number 0"));
  EXPECT_FALSE(std::filesystem::is_empty(client_.project_folder() / "burro_cache/burro"));
}

TEST_F(UnderTheRealClient, TwoGpuTasksEachUseTheGpuThatTheyWereGiven) {
  pretend_gpus("Advanced Micro Devices, Inc.");
  install();
  offer("first", "opencl_ati");
  offer("second", "opencl_ati");
  put_brake_on();
  client_.start(environment_);
  client_.wait_until([&] {
    const std::string messages = client_.messages();
    return messages.find("Starting task first") != std::string::npos &&
           messages.find("Starting task second") != std::string::npos;
  });

  const std::vector logs{expect_success("first"), expect_success("second")};
  EXPECT_THAT(logs, testing::UnorderedElementsAre(AllOf(HasSubstr("ATI, OpenCL index 0"), HasSubstr("Device 0:")),
                                                  AllOf(HasSubstr("ATI, OpenCL index 1"), HasSubstr("Device 1:"))));
}

TEST_F(UnderTheRealClient, AnAbortedTaskEndsByItself) {
  start_braked_task("");
  client_.command_task("task", "abort");

  const StandInProject::Report report = client_.wait_for_report("task");
  constexpr int kAbortedByUser = 203;
  EXPECT_EQ(report.exit_status, kAbortedByUser);
  EXPECT_THAT(report.log, AllOf(HasSubstr("Aborted by the client"), HasSubstr("Stopped at")));
  EXPECT_EQ(project_.upload_of("task"), std::nullopt);
}

TEST_F(UnderTheRealClient, AnUnfitGpuPostponesItsTaskAndSaysHowToExcludeIt) {
  pretend_gpus("Intel(R) Corporation");
  install();
  offer("task", "opencl_intel_gpu");
  play_fault("failed-compile");
  client_.start(environment_);

  client_.wait_for_task_log("<url>" + project_.url() + "</url>\n  <type>intel_gpu</type>\n  <device_num>0<");
  client_.wait_until([&] { return client_.messages().find("how to exclude this GPU") != std::string::npos; });
  EXPECT_THAT(client_.messages(), Not(HasSubstr("Computation for task")));
}

TEST_F(UnderTheRealClient, AGpuTaskFollowsTheWebPreferencesWhileItRuns) {
  pretend_gpus("NVIDIA Corporation");
  project_.set_preferences("<gentle>1</gentle>\n<gpu_share>40</gpu_share>");
  start_braked_task("opencl_nvidia");
  project_.set_preferences("<gpu_share>95</gpu_share>");
  client_.update();
  client_.wait_for_task_log("The preferences have changed");
  EXPECT_THAT(expect_success("task"),
              AllOf(HasSubstr(", gently, for 40% of the time"),
                    testing::ContainsRegex("number [0-9], for 95% of the time"), HasSubstr("Best find: ")));
}

}  // namespace
}  // namespace burro::test
