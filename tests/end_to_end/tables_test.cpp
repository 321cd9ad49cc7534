// A table on its way from `show` to `predict`, as a researcher takes it.
#include <fmt/core.h>

#include <csignal>
#include <nlohmann/json.hpp>
#include <random>

#include "tests/harness/paths.h"
#include "tests/harness/test_device.h"
#include "tests/harness/training_fixture.h"
#include "tools/predict/scores.h"

namespace burro::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class RealTable : public TrainingProgramTest {
 protected:
  // The kind follows from the colour and the size. The three targets are linear in the size, at unlike scales.
  RealTable() {
    std::mt19937 random;
    std::string text = "Name,Colour,Size,Kind,tiny,huge,offset\n";
    for (int row = 0; row < 200; ++row) {
      const int colour = static_cast<int>(random() % 3);
      const int size = static_cast<int>(random() % 50);
      text += fmt::format("n{},{},{},{},{},{},{}\n", row, std::array{"red", "green", "blue"}.at(colour), size,
                          colour == 0 || size > 40 ? "ripe" : "raw", size * 1e-3, 1e5 * (colour - size), 1000 + size);
    }
    folder_.write("table.csv", text);
    write_table_unit("'label': 'kind', 'ignore': ['name', 'tiny', 'huge', 'offset']", "'net': '8n-relu-2n'");
  }

  void write_table_unit(const std::string& data, const std::string& keys, unsigned epochs = 40) const {
    write_training_unit(
        epochs,
        fmt::format("'data': {{'x': 'table.csv', 'y': null, 'test_x': null, 'test_y': null, 'standardize': true, {}}}, "
                    "'optimizer': {{'name': 'adam', 'rate': 0.03}}, 'schedule': null, {}",
                    data, keys));
  }

  Json train() {
    return Json::parse(answer_of({"run", "unit.json", "--out", "out", "--device", "host", "--json", "--fresh"}));
  }

  [[nodiscard]] Outcome predict(const std::string& text, Words options = {}) const {
    folder_.write("new.csv", text);
    options.insert(options.begin(), {"predict", "out", "new.csv", "--device", "host"});
    return run_to_end(burro(options));
  }

  Json scores() { return Json::parse(answer_of({"predict", "out", "table.csv", "--device", "host", "--json"})); }
};

TEST_F(RealTable, TheStarterUnitTrainsAndItsModelPredicts) {
  const Json survey = Json::parse(answer_of({"show", "table.csv", "--label", "kind", "--json"}));
  Words readings;
  for (const Json& column : survey.at("columns")) readings.push_back(column.at("read_as"));
  EXPECT_THAT(readings, testing::ElementsAre("ignored: names or ids", "3 categories", "number", "label, of 2 classes",
                                             "number", "number", "number"));
  EXPECT_THAT(answer_of({"show", "table.csv"}), HasSubstr(R"(column 7 ("offset"), only because it is the last)"));

  folder_.write("unit.json", answer_of({"show", "table.csv", "--label", "kind", "--starter"}));
  EXPECT_THAT(run_to_end(burro_run("cpu")), AllOf(exits(0), Not(exits(0, "Warning"))));
  EXPECT_GT(scores().at("auc"), 0.99);
}

TEST_F(RealTable, ColumnsAreMatchedByHeadingOrWithoutAnyByPosition) {
  train();
  const Outcome plain = predict("Colour,Size\nred,3\nblue,3\nblue,49\n");
  EXPECT_THAT(plain.out, testing::ContainsRegex("\n1,ripe,.*\n2,raw,.*\n3,ripe,"));
  EXPECT_THAT(plain.err, Not(HasSubstr("Warning")));
  EXPECT_EQ(predict("SIZE;other;colour\n3;x;red\n3;y;blue\n49;z;blue\n").out, plain.out);
  for (const char* text : {"red,3\nblue,3\nblue,49\n", "a,red,3,1,2,3\nb,blue,3,1,2,3\nc,blue,49,1,2,3\n"}) {
    const Outcome outcome = predict(text);
    EXPECT_THAT(outcome, exits(0, "by position")) << text;
    EXPECT_EQ(outcome.out, plain.out) << text;
  }
  const std::string renamed = "Colour,Width\nred,3\nblue,3\nblue,49\n";
  EXPECT_THAT(predict(renamed), exits(2, R"(lacks the model's column "Size"; if only the headings differ)"));
  EXPECT_EQ(predict(renamed, {"--by-position"}).out, plain.out);
  EXPECT_EQ(predict("Colour,Size\nRED,3\nBlue,3\nblue,49\n").out, plain.out);
  EXPECT_THAT(predict("Width,Colour\n3,red\n"), exits(2, R"(lacks the model's column "Size")"));
  EXPECT_THAT(predict("Colour,Size\npink,3\n"), exits(0, R"("pink", which training never saw)"));
  EXPECT_THAT(predict("Colour,Size\nred,3000\n"), exits(2, R"(column 2 ("Size") has 3000 to 3000, against 0 to 49)"));

  const Outcome partly_known = predict("id,Colour,Size,Kind\n\"a\r\nb\",red,3,\nc,blue,3,raw\n", {"--id", "id"});
  EXPECT_THAT(partly_known, exits(0, "Accuracy: 100.00% (1 of 1)"));
  EXPECT_THAT(partly_known.out, testing::ContainsRegex("\n\"a\r\nb\",ripe,[.0-9]+,,"));
  for (const char* file : {"- < new.csv", "<(cat new.csv)"}) {
    const Command command{
        {"bash", "-c", fmt::format("'{}' predict out --device host --id id {}", built_file("burro").string(), file)},
        folder_.path()};
    EXPECT_EQ(run_to_end(command).out, partly_known.out) << file;
  }
}

TEST_F(RealTable, SideFilesFollowTheRunAndSpareAUsersOwn) {
  train();
  write_training_unit(1);
  train();
  EXPECT_FALSE(folder_.has("out/columns.json") || folder_.has("out/unfinished.json"));
  folder_.write("out/columns.json", "[\"mine\"]");
  write_table_unit("'label': 'tiny', 'ignore': 'name'", "'net': '1n', 'loss': 'l2'", 1);
  train();
  EXPECT_EQ(folder_.read("out/columns.json"), "[\"mine\"]");
}

TEST_F(RealTable, SideFilesApplyOnlyToTheModelOfTheirRun) {
  write_table_unit("'label': 'kind', 'ignore': ['name', 'colour', 'tiny', 'huge']", "'net': '2n'", 1);
  train();
  folder_.write("out/old.safetensors", folder_.read("out/model.safetensors"));
  write_table_unit("'label': 'kind', 'ignore': ['name', 'colour', 'tiny', 'size']", "'net': '2n'", 1);
  train();
  folder_.write("out/copy.safetensors", folder_.read("out/model.safetensors"));
  folder_.write("new.csv", "huge,offset\n0,1001\n");
  const auto by = [&](const char* model) {
    return run_to_end(burro({"predict", model, "new.csv", "--device", "host"}));
  };
  EXPECT_THAT(by("out/old.safetensors"), exits(0, "by position"));
  EXPECT_THAT(by("out/copy.safetensors"), AllOf(exits(0), Not(exits(0, "Warning"))));
}

TEST_F(RealTable, APredictionSaysWhereItsRowsOrValuesMayBeMisread) {
  write_table_unit("'label': 'kind', 'ignore': ['name', 'colour', 'tiny', 'huge'], 'categories': 'size'", "'net': '2n'",
                   1);
  train();
  EXPECT_EQ(predict("Size,offset\n3.0,1003\n").out, predict("Size,offset\n3,1003\n").out);
  EXPECT_THAT(predict("Size,offset\n3,1003\n,\n4,1004\n"), exits(0, "empty rows, from row 3 on, get no answer"));
  EXPECT_THAT(predict("NA,NA\n3,1003\n4,1004\n"), exits(2, "row 1 may be headings or a sample with gaps"));
  EXPECT_THAT(predict("Size,offset\n3,1.003\n"), exits(2, "is it scaled otherwise?"));
  EXPECT_THAT(predict("Size,offset\n3,1003\n", {"--id", "size"}).out, HasSubstr("\n3,r"));
}

TEST_F(RealTable, AFineTuningIsRefusedWithTargetsInAnotherOrderInASweepToo) {
  const std::string ignored = "'ignore': ['name', 'kind', 'huge'], 'y_standardize': true";
  write_table_unit("'label': ['tiny', 'offset'], " + ignored, "'net': '2n', 'loss': 'l2'", 1);
  train();
  write_table_unit("'label': ['offset', 'tiny'], " + ignored, "'net': '2n', 'loss': 'l2', 'init': 'out'", 1);
  EXPECT_THAT(run_to_end(burro({"show", "unit.json"})), exits(2, "the targets in another order"));
  folder_.write("sweep.json", R"({"kind": "sweep", "unit": "unit.json", "seeds": 2})");
  EXPECT_THAT(run_to_end({{built_file("burro-project").string(), "add", "sweep.json"}, folder_.path()}),
              exits(2, "the targets in another order"));
}

TEST_F(RealTable, TargetsOfUnlikeSizesAreAllLearntOnceStandardised) {
  write_table_unit("'label': ['tiny', 'huge', 'offset'], 'ignore': ['name', 'kind'], 'y_standardize': true",
                   "'net': '3n', 'loss': 'huber'");
  train();
  const Json answer = scores();
  for (const Json& target : answer.at("by_target")) EXPECT_GT(target.at("r2"), 0.999) << target;
  EXPECT_EQ(Json::parse(answer_of({"predict", "out", "table.csv", "--device", "host", "--json", "--label", "offset",
                                   "--label", "tiny", "--label", "huge"})),
            answer);
}

TEST_F(RealTable, OneLogitIsAClassifierOfTwoClasses) {
  write_table_unit("'label': 'kind', 'ignore': 'name', 'test_x': 'table.csv'", "'net': '1n', 'loss': 'bce'", 2);
  const Json result = train();
  const Json answer = scores();
  EXPECT_EQ(answer.at("classes"), Json({"raw", "ripe"}));
  EXPECT_NEAR(answer.at("accuracy").get<double>(), result.at("epochs").back().at("test_accuracy").get<double>(), 1e-6);
}

TEST_F(RealTable, ARunThatStopsEarlyIsCheckedAndStaysFinished) {
  const std::string data = "'label': 'kind', 'ignore': ['name', 'colour', 'huge'], 'holdout': 0.3, 'stratify': true";
  const std::string keys =
      "'net': '8n-relu-2n', 'keep': 'best', 'patience': 3, 'loss': {'weights': 'balanced', 'label_smoothing': 0.1}";
  write_table_unit(data, keys, 500);
  Json result = train();
  EXPECT_EQ(result.at("epochs").size(), result.at("best_epoch").get<std::size_t>() + 3);
  for (const std::string& device : {std::string{"cpu"}, test_device_name()})
    EXPECT_EQ(unbroken_outputs(device), outputs());
  answer_of({"check", "out/result.json"});

  write_table_unit(data, keys, 900);
  EXPECT_THAT(run_to_end(burro_run("cpu")), exits(0, "Resuming at the end"));
  EXPECT_EQ(outputs(), unbroken_outputs());
  std::string text = folder_.read("out/result.json");
  text[text.find(',', text.find("best_epoch")) - 1] ^= 1;
  folder_.write("out/result.json", text);
  EXPECT_THAT(run_to_end(burro({"check", "out/result.json"})).status, 1);
}

TEST_F(RealTable, AnUnfinishedRunShowsItsCurvesAndPredictsWithoutItsUnit) {
  write_table_unit("'label': 'kind', 'ignore': 'name', 'holdout': 0.3", "'net': '2n', 'keep': 'best'", kEndless);
  ChildProcess run{burro_run("host")};
  run.wait_for_log("Epoch ");
  run.send_signal(SIGINT);
  run.wait();
  remove(folder_ / "unit.json");
  const Json shown = Json::parse(answer_of({"show", "out", "--json"}));
  EXPECT_EQ(shown.at("result").at("status"), "unfinished");
  const Outcome early = predict(folder_.read("table.csv"));
  EXPECT_THAT(early, exits(0, "is not finished"));

  write_table_unit("'label': 'kind', 'ignore': 'name', 'holdout': 0.3", "'net': '2n', 'keep': 'best'",
                   static_cast<unsigned>(shown.at("epochs").size()));
  train();
  EXPECT_EQ(Json::parse(answer_of({"show", "out", "--json"})).at("epochs"), shown.at("epochs"));
  EXPECT_EQ(predict(folder_.read("table.csv")).out, early.out);
}

TEST_F(RealTable, ThePageOfAHundredThousandEpochsIsSmall) {
  folder_.write("table.csv", "a,label\n1,0\n2,1\n");
  write_table_unit("'label': 2", "'net': '2n'", 100'000);
  train();
  answer_of({"show", "out", "--html", "page.html"});
  EXPECT_LT(folder_.read("page.html").size(), 150'000U);
}

// The cases and their values are the examples in the documentation of scikit-learn's metrics.
TEST(Scores, AreThoseOfScikitLearn) {
  const auto classes = [](const std::vector<float>& labels, const std::vector<std::size_t>& guesses,
                          const std::vector<float>& chances) {
    return predict::class_scores({{"0", "1", "2"}, labels, guesses, chances}).json;
  };
  const Json three = classes({0, 1, 2, 0, 1, 2}, {0, 2, 1, 0, 0, 1}, {});
  EXPECT_NEAR(three.at("by_class").at("0").at("f1").get<double>(), 0.8, 1e-9);
  EXPECT_NEAR(three.at("macro_f1").get<double>(), 0.2667, 1e-4);
  EXPECT_EQ(classes({0, 0, 1, 1}, {0, 0, 0, 1}, {0.1F, 0.4F, 0.35F, 0.8F}).at("auc"), 0.75);
  EXPECT_EQ(classes({0, 1, 1, NAN}, {0, 0, 0, 1}, {0.5, 0.5, 0.75, 0}).at("auc"), 0.75);  // a tie, and an unknown label

  const std::vector<float> targets{0.5, 1, -1, 1, 7, -6};
  const std::vector<float> outputs{0, 2, -1, 2, 8, -5};
  const Json numbers = predict::number_scores({{"a", "b"}, targets, outputs}).json;
  EXPECT_NEAR(numbers.at("r2").get<double>(), 0.9368, 1e-4);
  EXPECT_NEAR(numbers.at("mean_absolute_error").get<double>(), 0.75, 1e-9);
}

}  // namespace
}  // namespace burro::test
