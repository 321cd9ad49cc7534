// `burro run` on a training unit: its outputs, its folder and its refusals. The twin does the work.
#include <csignal>
#include <nlohmann/json.hpp>
#include <sstream>

#include "support/files.h"
#include "support/sha256.h"
#include "tests/harness/paths.h"
#include "tests/harness/training_fixture.h"

namespace burro::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

class Training : public TrainingProgramTest {
 protected:
  Outcome run(const Words& options = {}) { return run_to_end(burro_run("host", options)); }

  Outcome run(unsigned epochs, const std::string& changes = "") {
    write_training_unit(epochs, changes);
    return run();
  }

  [[nodiscard]] nlohmann::json result() const { return nlohmann::json::parse(folder_.read("out/result.json")); }

  [[nodiscard]] nlohmann::json model_metadata() const {
    const std::string model = folder_.read("out/model.safetensors").substr(sizeof(std::uint64_t));
    nlohmann::json header;
    std::istringstream{model} >> header;
    return header.at("__metadata__");
  }
};

TEST_F(Training, LearnsAndWritesAResultThatNamesItsModel) {
  const Outcome outcome = run(3);

  ASSERT_THAT(outcome, exits(0, "Epoch 3/3: loss "));
  EXPECT_THAT(outcome.out, ContainsRegex("Status +done\nEpochs +3\nTraining +loss .*\nTest +loss .*accuracy"));
  EXPECT_EQ(result().at("model"), sha256(folder_.read("out/model.safetensors")));
  EXPECT_GT(result().at("epochs").at(2).at("test_accuracy").get<double>(), 0.9);
  EXPECT_THAT(run(), exits(0, "finished already"));
}

TEST_F(Training, TakesOddButLegalUnits) {
  folder_.write("one.csv", "a,b,label\n1,2,0\n");
  const std::vector<std::pair<std::string, std::string>> cases{
      {"'net': 'mp2'", "parameters: 0;"},
      {"'batch': 1", "steps: 1000\n"},
      {"'batch': 5000", "steps: 1\n"},
      {"'epochs': null, 'steps': 70", "epochs: 2; steps: 70\n"},
      {"'net': '2n-ln', 'data': {'x': 'one.csv', 'y': null, 'test_x': null, 'test_y': null}", "1 for training"}};
  for (const auto& [changes, logged] : cases) {
    write_training_unit(1, changes);
    EXPECT_THAT(run({"--fresh"}), exits(0, logged));
    EXPECT_EQ(result().at("status"), "done") << changes;
  }
}

TEST_F(Training, WithEveryLayerFrozenOnlyEvaluatesItsStartingModel) {
  ASSERT_THAT(run(), exits(0));
  const nlohmann::json trained = result();
  rename(folder_ / "out", folder_ / "trained");

  ASSERT_THAT(run(1, "'init': 'trained/model.safetensors', 'freeze': ['conv1', 'dense1']"), exits(0));

  EXPECT_EQ(result().at("model"), trained.at("model"));
  EXPECT_EQ(result().at("epochs").back().at("test_loss"), trained.at("epochs").back().at("test_loss"));
}

TEST_F(Training, TellsInTheModelHowToPrepareInputsAndReadOutputs) {
  folder_.write("pets.csv", "weight,age,label\n1,3,dog\n3,3,cat\n1,3,dog\n3,3,cat\n");
  const std::string data = "'net': '2n', 'data': {'x': 'pets.csv', 'y': null, 'test_x': null, 'test_y': null, ";
  ASSERT_THAT(run(1, data + "'scale': 2, 'standardize': true}"), exits(0));
  EXPECT_EQ(model_metadata(), nlohmann::json::parse(R"({"format": "pt", "net": "2n", "loss": "cross_entropy",
    "input_shape": "[2,1,1]", "input_scale": "2", "input_means": "[4,6]", "input_factors": "[0.5,1]",
    "classes": "[\"cat\",\"dog\"]"})"));

  write_training_unit(1, "'loss': 'l2', " + data + "'label': ['weight', 'age'], 'y_scale': 0.25}");
  folder_.write("pets.csv", "weight,age,height\n1,3,5\n3,3,6\n");
  ASSERT_THAT(run({"--fresh"}), exits(0));
  EXPECT_EQ(model_metadata().at("target_scale"), "0.25");
}

TEST_F(Training, GivesTheSameBytesFromGzippedFilesInAnotherPlace) {
  const Words expected = unbroken_outputs();
  ASSERT_THAT(run_to_end({.words = {"gzip", "x", "test_y"}, .folder = folder_.path()}), exits(0));
  write_training_unit(2, "'data': {'x': '../x.gz', 'y': '../y', 'test_x': '" + (folder_ / "test_x").string() +
                             "', 'test_y': '../test_y.gz'}");
  folder_.write("units/moved.json", folder_.read("unit.json"));

  ASSERT_THAT(run_to_end(burro({"run", "units/moved.json", "--out", "out", "--device", "host"})), exits(0));

  EXPECT_EQ(outputs(), expected);
}

TEST_F(Training, WritesAMissingOrChangedModelAgainWithoutTraining) {
  ASSERT_THAT(run(), exits(0));
  const Words expected = outputs();

  remove(folder_ / "out/model.safetensors");
  EXPECT_THAT(run(), AllOf(exits(0, "model.safetensors is missing or changed"), exits(0, "Did 0 samples")));
  EXPECT_EQ(outputs(), expected);
  folder_.write("out/model.safetensors", expected.back() + " ");
  EXPECT_THAT(run(), exits(0, "is missing or changed"));
  EXPECT_EQ(outputs(), expected);
}

TEST_F(Training, CarriesOnToTheBytesOfALongerRunWhenEpochsAreRaised) {
  const std::string changes = "'net': 'rt1-4c3-bn-relu-drop-3n', 'data': {'holdout': 0.1}, 'schedule': {'warmup': 50}";
  ASSERT_THAT(run(1, changes), exits(0));

  const Outcome outcome = run(3, changes);

  EXPECT_THAT(outcome, exits(0, "Resuming at epoch 2/3"));
  EXPECT_THAT(outcome.err, Not(HasSubstr("Epoch 1/3")));
  EXPECT_EQ(outputs(), unbroken_outputs());
}

TEST_F(Training, KeepsALongerRunWhenEpochsAreLowered) {
  ASSERT_THAT(run(3), exits(0));
  const Words longer = outputs();

  EXPECT_THAT(run(2), exits(2, R"(past this unit's end. Raise "epochs" to 3 or more)"));
  for (const char* name : {"out/checkpoint", "out/checkpoint.previous"}) remove(folder_ / name);
  EXPECT_THAT(run(2), exits(2, "of another length, and there is no checkpoint to carry on from"));
  EXPECT_EQ(outputs(), longer);
}

TEST_F(Training, SaysWhyARunCannotCarryOn) {
  const std::string cosine = "'schedule': 'cosine'";
  ASSERT_THAT(run(2, cosine), exits(0));
  EXPECT_THAT(run(3, cosine), exits(2, R"(differ in "epochs". A cosine schedule spreads over the whole run)"));
  remove(folder_ / "out/result.json");
  EXPECT_THAT(run(3, cosine), AllOf(exits(2, "out/checkpoint belongs to another"), exits(2, "A cosine schedule")));

  remove_all(folder_ / "out");
  ASSERT_THAT(run(1, "'epochs': null, 'steps': 5"), exits(0));
  EXPECT_THAT(run(1, "'epochs': null, 'steps': 9"), exits(2, R"(only one of "epochs" can be made longer)"));
  EXPECT_THAT(run(1, "'seed': 5"), exits(2, "The units differ in \"seed\", \"steps\"\n"));
}

TEST_F(Training, ThatDivergesKeepsTheFinishedEpochsAndTheirModel) {
  ASSERT_THAT(run(1, kDivergesInEpochTwo), exits(0));
  const nlohmann::json first_epoch = result();
  ASSERT_EQ(first_epoch.at("status"), "done");

  const Outcome outcome = run(4, kDivergesInEpochTwo);

  ASSERT_THAT(outcome, exits(0));
  const auto step = result().at("diverged_step").get<unsigned>();
  EXPECT_THAT(outcome.out, HasSubstr("diverged at step " + std::to_string(step)));
  EXPECT_THAT(step, AllOf(testing::Gt(kStepsPerEpoch), testing::Le(2 * kStepsPerEpoch)));
  EXPECT_EQ(result().at("status"), "diverged");
  EXPECT_EQ(result().at("epochs"), first_epoch.at("epochs"));
  EXPECT_EQ(sha256(folder_.read("out/model.safetensors")), first_epoch.at("model").get<std::string>());

  EXPECT_THAT(run(1, kDivergesInEpochTwo), exits(2, R"(Raise "epochs" to 2 or more)"));
  EXPECT_THAT(run(9, kDivergesInEpochTwo), exits(0, "Did 0 samples"));
  EXPECT_EQ(outputs(), unbroken_outputs());
}

TEST_F(Training, IsRefusedWithBothFiguresIfItCannotFit) {
  EXPECT_THAT(run({"--memory-limit", "1.5k"}),
              AllOf(exits(3, "the unit needs "), exits(3, "KiB of memory, and --memory-limit allows 1.5 KiB")));
  EXPECT_THAT(folder_.list("out"), Not(testing::Contains("checkpoint")));
  for (const char* size : {"-1", "0", "much", "5x", "nan"}) {
    EXPECT_THAT(run({std::string{"--memory-limit="} + size}), exits(2, "is not a size"));
  }
  EXPECT_THAT(run({"--memory-limit", "0.5 GiB"}), exits(0, " of 512 MiB"));
}

TEST_F(Training, ExitsWithTwoOnBadInputNamesTheFileAndCreatesNothing) {
  folder_.write("cut", folder_.read("x").substr(0, 5000));
  folder_.write("bad.csv", "a,label\n1,0\ninf,1\n");
  const std::vector<std::pair<std::string, std::string>> cases{
      {"'data': {'x': 'gone'}", "gone: No such file"},
      {"'data': {'x': 'cut'}", "cut: "},
      {"'data': {'y': 'test_y'}", "test_y"},
      {"'data': {'x': 'bad.csv', 'y': null, 'test_x': null, 'test_y': null}", "bad.csv, row 3"},
      {"'init': 'cut'", "cut"},
      {"'net': '4c9-3n'", "conv1"}};
  for (const auto& [changes, named] : cases) {
    EXPECT_THAT(run(1, changes), AllOf(exits(2, "burro: unit.json: "), exits(2, named)));
  }
  EXPECT_FALSE(folder_.has("out"));
}

TEST_F(Training, ShowsEpochLossAccuracyAndTimeLeftInEightyColumns) {
  write_training_unit(kEndless);
  environment_ = {"TERM=xterm", "SHELL=/bin/sh", "BURRO=" + built_file("burro").string()};
  folder_.write("screen", "");
  ChildProcess terminal{
      {.words = {"script", "-qfc", R"(stty cols 80; exec "$BURRO" run unit.json --device host)", "screen"},
       .folder = folder_.path(),
       .environment = environment_}};

  // An epoch's first step has no figures yet, and the log's lines have no percentage before them.
  terminal.wait_until(
      [&] { return testing::Value(folder_.read("screen"), ContainsRegex("%  epoch [^\r]*, loss[^\r]*\x1b")); });

  EXPECT_THAT(folder_.read("screen"),
              ContainsRegex("0\\.0%  epoch [0-9]+/1000000, loss [0-9.e-]+, accuracy [0-9.]+%  [0-9 a-z]+ left"));
  terminal.send_signal(SIGTERM);
  terminal.wait();
}

class TrainingExample : public ProgramTest, public testing::WithParamInterface<std::string> {};

INSTANTIATE_TEST_SUITE_P(, TrainingExample, testing::Values("fashion_quick", "fashion_strong", "fashion_denoiser"),
                         [](const auto& example) { return example.param; });

TEST_P(TrainingExample, TakesItsFirstSteps) {
  auto unit = nlohmann::json::parse(read_file(source_file("workunits/examples/" + GetParam() + ".json"), 1 << 20),
                                    nullptr, /*allow_exceptions=*/true, /*ignore_comments=*/true);
  // It trains on the test set, which is quicker to load, and would be far too slow to evaluate.
  nlohmann::json data;
  for (const std::string key : {"x", "y"}) {
    if (unit.at("data").contains(key)) data[key] = unit.at("data").at("test_" + key);
  }
  unit.merge_patch({{"epochs", nullptr}, {"steps", 2}, {"batch", 4}});
  unit["data"] = data;
  if (unit.contains("schedule") && unit["schedule"].contains("warmup")) unit["schedule"]["warmup"] = 1;
  folder_.write("unit.json", unit.dump());

  const Outcome outcome = run_to_end(burro_run("host"));

  EXPECT_THAT(outcome, exits(0, "10000 for training"));
  EXPECT_THAT(outcome.out, ContainsRegex("Status +done\n.*(accuracy|PSNR) [0-9]"));
}

}  // namespace
}  // namespace burro::test
