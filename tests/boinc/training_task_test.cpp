// The second app: a training unit as a task of the real client, with its data among the task's files.
#include "tests/boinc/real_client.h"
#include "tests/harness/training_fixture.h"

namespace burro::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

class TrainingTask : public TrainingProgramTest {
 protected:
  void offer(const std::string& name, const std::string& changes = "") {
    write_training_unit(2, changes);
    StandInProject::Task task{.name = name,
                              .unit = folder_.read("unit.json"),
                              .app = "burro_train",
                              .outputs = {"result.json", "model.safetensors"}};
    for (const char* file : {"x", "y", "test_x", "test_y"}) task.data[file] = folder_.read(file);
    project_.offer(std::move(task));
  }

  void expect_refusal(const std::string& task, const std::string& reason) {
    const StandInProject::Report report = client_.wait_for_report(task);
    EXPECT_EQ(report.exit_status, 2);
    EXPECT_THAT(report.log, HasSubstr(reason));
    EXPECT_EQ(project_.upload_of(task, "model.safetensors"), std::nullopt);
  }

  StandInProject project_;
  RealClient client_{project_};
};

TEST_F(TrainingTask, UploadsBothOutputsOfBurroRunAndReadsOnlyItsOwnFiles) {
  const Words expected = unbroken_outputs();
  ASSERT_THAT(run_to_end(burro({"install", client_.project_folder()})), exits(0));
  offer("good");
  offer("absolute", "'data': {'x': '" + (folder_ / "x").string() + "'}");
  offer("relative", "'init': '../model.safetensors'");
  offer("clients", "'data': {'y': 'init_data.xml'}");
  client_.start(environment_);

  const StandInProject::Report report = client_.wait_for_report("good");
  EXPECT_EQ(report.exit_status, 0);
  EXPECT_THAT(report.log, AllOf(HasSubstr("Device: cpu ("), HasSubstr("Epoch 2/2")));
  EXPECT_EQ(project_.upload_of("good"), expected.front());
  EXPECT_EQ(project_.upload_of("good", "model.safetensors"), expected.back());
  expect_refusal("absolute", "is a path; a task's files have plain names");
  expect_refusal("relative", "is a path; a task's files have plain names");
  expect_refusal("clients", "is the client's file");
}

}  // namespace
}  // namespace burro::test
