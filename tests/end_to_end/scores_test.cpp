// The keys "epoch_steps" and "class_scores".
#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "tests/harness/training_fixture.h"
#include "workunits/data/formats/npy.h"
#include "workunits/json.h"

namespace burro::test {
namespace {

using RunScores = TrainingProgramTest;

TEST_F(RunScores, EverySoManyStepsChangeNoWeightAndLetPatienceAct) {
  const std::string keys = "'net': 'drop0.1-3n', 'data': {'holdout': 0.1}, 'batch': 100";
  write_training_unit(2, keys);
  const Words by_epochs = unbroken_outputs();
  write_training_unit(2, keys + ", 'epoch_steps': 4");
  const Words by_steps = unbroken_outputs("cpu:1");
  EXPECT_TRUE(by_steps.at(1) == by_epochs.at(1));
  const Json epochs = Json::parse(by_steps.at(0)).at("epochs");
  EXPECT_EQ(epochs.size(), 5);
  EXPECT_EQ(epochs.back().at("holdout_loss"), Json::parse(by_epochs.at(0)).at("epochs").back().at("holdout_loss"));

  write_training_unit(2, keys + ", 'epoch_steps': 2, 'patience': 3, 'keep': 'best', 'optimizer': {'rate': 0}");
  EXPECT_EQ(
      Json::parse(answer_of({"run", "unit.json", "--out", "out", "--device", "host", "--json"})).at("epochs").size(),
      4);
  answer_of({"check", "out"});
}

TEST_F(RunScores, ByClassAreThoseOfPredictOnAnyDevice) {
  std::string table = "a,b,label\n";
  for (int row = 0; row < 90; ++row)
    table += fmt::format("{},{},{}\n", row % 7, row % 11, row % 7 + row % 4 > 6 ? 1 : 0);
  folder_.write("t.csv", table);
  for (const std::string head : {"'net': '2n'", "'net': '1n', 'loss': 'bce'"}) {
    write_training_unit(
        9, head + ", 'class_scores': true, 'data': {'x': 't.csv', 'test_x': 't.csv', 'y': null, 'test_y': null}");
    const Json result =
        Json::parse(answer_of({"run", "unit.json", "--out", "out", "--device", "cpu:1", "--json", "--fresh"}));
    EXPECT_TRUE(outputs() == unbroken_outputs());
    const Json known = Json::parse(answer_of({"predict", "out", "t.csv", "--device", "host", "--json"}));
    EXPECT_NEAR(result.at("class_scores").at("test_f1").get<double>(), known.at("macro_f1").get<double>(), 1e-6);
    EXPECT_NEAR(result.at("class_scores").at("test_auc").get<double>(), known.at("auc").get<double>(), 1e-6);
    answer_of({"check", "out"});
    EXPECT_THAT(answer_of({"show", "out"}), testing::HasSubstr("mean"));
  }
}

// The net passes on the one-hot pixels of the middle, where some are wrong and some have no label.
TEST_F(RunScores, OfPixelsFollowACropAndLeaveOutIgnoredLabels) {
  Array x{.count = 2, .extents = {2, 4, 4}, .bytes = std::vector<std::uint8_t>(64, 0)};
  Array y{.count = 2, .extents = {4, 4}, .bytes = std::vector<std::uint8_t>(32, 1)};
  for (const std::size_t sample : {0U, 1U}) {
    x.bytes[32 * sample + 5] = x.bytes[32 * sample + 6] = x.bytes[32 * sample + 25] = x.bytes[32 * sample + 26] = 255;
    y.bytes[16 * sample + 5] = 0;
  }
  y.bytes[10] = 255;
  folder_.write("x", npy_bytes(x));
  folder_.write("y", npy_bytes(y));
  write_training_unit(
      1, "'net': 'rp2', 'loss': {'ignore': 255}, 'class_scores': true, 'data': {'test_x': 'x', 'test_y': 'y'}");
  const Json scores = Json::parse(unbroken_outputs().at(0)).at("class_scores");
  EXPECT_EQ(scores.at("test_iou_by_class"), Json::array({0.5, 0.6}));
  EXPECT_NEAR(scores.at("test_dice").get<double>(), (4.0 / 6 + 6.0 / 8) / 2, 1e-6);
}

}  // namespace
}  // namespace burro::test
