// `show`, `predict`, `import` and `generate` take nothing for what it is not, and give back what they were given.
#include <fmt/core.h>

#include <nlohmann/json.hpp>
#include <random>

#include "tests/harness/program_fixture.h"
#include "tests/harness/test_device.h"
#include "workunits/data/formats/npy.h"
#include "workunits/data/formats/picture.h"
#include "workunits/json.h"

namespace burro::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

class Misreadings : public ProgramTest {
 protected:
  // `keys` are the unit's, with ' for each ".
  void train(std::string keys, const std::string& device = "host") {
    std::ranges::replace(keys, '\'', '"');
    folder_.write("unit.json",
                  R"({"kind": "train", "optimizer": {"name": "adam", "rate": 0.05}, "batch": 8, )" + keys + "}");
    ASSERT_THAT(run_to_end(burro_run(device, {"--fresh"})), exits(0));
  }

  void train_the_starter(Words options = {}) {
    options.insert(options.begin(), {"show", "table.csv", "--starter"});
    folder_.write("unit.json", answer_of(options));
    ASSERT_THAT(run_to_end(burro_run("cpu:1", {"--fresh"})), exits(0));
  }

  [[nodiscard]] Outcome predict(Words arguments) const {
    arguments.insert(arguments.begin(), {"predict", "out", "--device", "host"});
    return run_to_end(burro(arguments));
  }

  std::vector<std::uint8_t> noise(std::size_t count) {
    std::vector<std::uint8_t> bytes(count);
    for (std::uint8_t& byte : bytes) byte = static_cast<std::uint8_t>(random_());
    return bytes;
  }

  std::mt19937 random_;
};

TEST_F(Misreadings, AStarterHidesNoSlip) {
  std::string rows = "a,b,label\n";
  for (int i = 0; i < 60; ++i) rows += fmt::format("{},{},{}\n", i * 7 % 61, i % 7, i % 2 == 0 ? "rain" : "sun");
  folder_.write("table.csv", rows + "1,2,RAIN\n");
  EXPECT_THAT(run_to_end(burro({"show", "table.csv", "--starter"})), exits(2, "would be another class"));
  folder_.write("table.csv", rows + "about 1,2,rain\n");
  EXPECT_THAT(run_to_end(burro({"show", "table.csv", "--starter"})), exits(0, "the draft leaves out column 1"));
}

TEST_F(Misreadings, AModelOfDatesAndMoneyServesLaterDates) {
  // 1 March 2021 was a Monday. Sales double at weekends.
  const auto month = [](int number, int first_weekday) {
    std::string rows;
    for (int day = 1; day <= 28; ++day)
      rows += fmt::format("2021-{:02}-{:02},{}%,\"${},000.00\"\n", number, day, day % 3 * 5,
                          (first_weekday + day - 1) % 7 >= 5 ? 2 : 1);
    return rows;
  };
  folder_.write("table.csv", "day,discount,sales\n" + month(3, 0) + month(4, 3) + month(5, 5) + month(6, 1));
  train_the_starter();
  EXPECT_THAT(folder_.read("unit.json"), HasSubstr(R"("holdout_by": "last")"));

  folder_.write("july.csv", "day,discount,sales\n" + month(7, 3));
  EXPECT_GT(Json::parse(predict({"july.csv", "--json"}).out).at("r2"), 0.9);
  EXPECT_THAT(predict({"july.csv"}).out, StartsWith("sample,sales\n1,"));
}

TEST_F(Misreadings, AStarterRunsOrShowSaysWhyThereIsNone) {
  std::string rows = "size,passed,remark\n1,TRUE,late\n-,FALSE,\n";
  for (int i = 0; i < 20; ++i) rows += fmt::format("{},{},\n", i * 7 % 20, i * 7 % 20 < 9 ? "TRUE" : "FALSE");
  folder_.write("table.csv", rows);
  train_the_starter();
  EXPECT_THAT(predict({"table.csv"}).out, StartsWith("sample,label,probability,true_label,p_FALSE,p_TRUE\n1,TRUE,"));

  EXPECT_THAT(run_to_end(burro({"show", "table.csv", "--starter", "--label", "remark"})),
              exits(2, "it has only one value"));
  folder_.write("table.csv", "name,age\nAda,1\nBo,2\nCy,3\nDi,4\nEd,5.5\n");
  EXPECT_THAT(run_to_end(burro({"show", "table.csv", "--starter"})), exits(2, "no column is left for the inputs"));
  EXPECT_THAT(answer_of({"show", "table.csv"}),
              AllOf(HasSubstr("names or ids"), HasSubstr("There is no starter unit")));
}

TEST_F(Misreadings, AdviceNamesTheOptionsOfTheCommand) {
  folder_.write("table.csv", "a,day,label\n1,2020-01-02,0\n2,2020-01-05,1\n");
  train("'data': {'x': 'table.csv'}, 'net': '2n'");
  for (const auto& [text, option] : std::vector<std::pair<std::string, std::string>>{
           {"a,day\n#DIV/0!,2020-01-02\n", "--missing"},
           {"a,day\n1,01/02/2020\n", "--date-order"},
           {"a,day\n\xa3"
            "1,2020-01-02\n",
            "--encoding"},
           {"b,day\n1,2020-01-02\n", "--by-position"},
           {"a,day\n1000,2020-01-02\n", "--as-is"},
           {"a,day,label\n1,2020-01-02,-1\n", "the model has 2 classes"}}) {
    folder_.write("new.csv", text);
    EXPECT_THAT(predict({"new.csv"}), AllOf(exits(2, option), Not(exits(2, "\": ")))) << text;
  }
  folder_.write("new.csv", "b,when\n#DIV/0!,01/02/2020\n");
  EXPECT_THAT(predict({"new.csv", "--by-position", "--missing", "#DIV/0!", "--date-order", "mdy"}), exits(0));
}

TEST_F(Misreadings, ManyCategoriesGiveTheSameModelOnADevice) {
  std::string rows = "size,zone,label\n";
  for (int i = 0; i < 120; ++i) rows += fmt::format("{},z{},{}\n", i % 7, i % 40, i % 2);
  folder_.write("table.csv", rows);
  const std::string keys = "'data': {'x': 'table.csv', 'standardize': true}, 'net': '2n', 'epochs': 5";
  train(keys, test_device_name());
  const std::string model = folder_.read("out/model.safetensors");
  train(keys);
  EXPECT_TRUE(model == folder_.read("out/model.safetensors"));
  EXPECT_THAT(predict({"table.csv"}), exits(0, "Accuracy: 100.00%"));
}

TEST_F(Misreadings, SensorsOfUnlikeSizesAreAllHeard) {
  for (const bool time_is_last : {true, false}) {
    Array x{.count = 40, .extents = time_is_last ? Extents{2, 4} : Extents{4, 2}};
    Array y{.count = 40};
    for (unsigned i = 0; i < 40 * 8; ++i) {
      if (i % 8 == 0) y.floats.push_back(static_cast<float>(random_() % 2));
      const auto jitter = static_cast<float>(random_() % 100);
      x.floats.push_back((time_is_last ? i / 4 : i) % 2 == 0 ? 101325 + 9 * jitter
                                                             : y.floats.back() / 50 + jitter / 1e4F);
    }
    folder_.write("x.npy", npy_bytes(x));
    folder_.write("y.npy", npy_bytes(y));
    train("'data': {'x': 'x.npy', 'y': 'y.npy', 'standardize': true}, 'net': '2n', 'epochs': 5");
    EXPECT_THAT(predict({"x.npy", "--labels", "y.npy"}), exits(0, "Accuracy: 100.00%"));
  }
}

TEST_F(Misreadings, PicturesGoOnlyToAModelThatKnowsTheirUnits) {
  const std::vector<std::uint8_t> pixels = noise(32);
  folder_.write("a.png", png_bytes({pixels.begin(), pixels.begin() + 16}, {1, 4, 4}));
  folder_.write("y.npy", npy_bytes({.count = 2, .floats = {0, 1}}));
  const auto train_on = [&](float mean, float deviation) {
    Array x{.count = 2, .extents = {4, 4}};
    for (const float pixel : pixels) x.floats.push_back((pixel / 255 - mean) / deviation);
    folder_.write("x.npy", npy_bytes(x));
    train("'data': {'x': 'x.npy', 'y': 'y.npy'}, 'net': '2n'");
  };
  train_on(0, 1);
  const auto first_of = [&](const char* file) {
    return Json::parse(predict({file, "--json"}).out).at("predictions").at(0).at("probabilities");
  };
  EXPECT_EQ(first_of("a.png"), first_of("x.npy"));
  train_on(0.45F, 0.225F);
  EXPECT_THAT(predict({"a.png"}), exits(2, "pictures give values from 0 to 1"));
  folder_.write("bytes.npy", npy_bytes({.count = 2, .extents = {4, 4}, .bytes = pixels}));
  EXPECT_THAT(predict({"bytes.npy"}), exits(2, "is it scaled otherwise?"));
}

TEST_F(Misreadings, MasksOfProbabilitiesAreScored) {
  const Array x{.count = 8, .extents = {4, 4}, .bytes = noise(128)};
  folder_.write("x.npy", npy_bytes(x));
  for (const int set : {1, 255}) {
    Array masks = x;
    for (std::uint8_t& pixel : masks.bytes) pixel = static_cast<std::uint8_t>(pixel > 127 ? set : 0);
    folder_.write("y.npy", npy_bytes(masks));
    train("'data': {'x': 'x.npy', 'y': 'y.npy'}, 'net': '1c1', 'loss': 'bce', 'epochs': 60");
    const Json answer = Json::parse(predict({"x.npy", "--labels", "y.npy", "--json"}).out);
    double both = 0;
    double either = 0;
    for (std::size_t i = 0; i < masks.bytes.size(); ++i) {
      const bool is_guessed = answer.at("predictions").at(i / 16).at("outputs").at(i % 16) > 0.5;
      both += is_guessed && masks.bytes[i] != 0 ? 1 : 0;
      either += is_guessed || masks.bytes[i] != 0 ? 1 : 0;
    }
    EXPECT_EQ(answer.at("by_target").at(0).at("iou"), both / either);
    EXPECT_EQ(answer.at("by_target").at(0).at("auc"), 1);
  }
}

TEST_F(Misreadings, MasksAreNoClassOfPictures) {
  for (const std::string name : {"0", "1", "2"}) {
    std::vector<std::uint8_t> pixels = noise(64);
    folder_.write("cells/a/" + name + ".png", png_bytes(pixels, {1, 8, 8}));
    folder_.write("faces/mask/" + name + ".png", png_bytes(pixels, {1, 8, 8}));
    folder_.write("faces/no_mask/" + name + ".png", png_bytes(noise(64), {1, 8, 8}));
    for (std::uint8_t& pixel : pixels) pixel /= 100;
    folder_.write("cells/b/" + name + "_m.png", png_bytes(pixels, {1, 8, 8}));
  }
  EXPECT_THAT(run_to_end(burro({"import", "cells"})), exits(2, R"("b" seems to hold the masks of "a")"));
  EXPECT_THAT(answer_of({"import", "cells", "--classes"}), HasSubstr("The classes are a, b."));
  EXPECT_THAT(answer_of({"import", "faces"}), HasSubstr("The classes are mask, no_mask."));
}

TEST_F(Misreadings, TokensAreWrittenAsTextOnlyIfTheyAreSaidToBeBytes) {
  folder_.write("x.npy", npy_bytes({.count = 1, .extents = {3}, .bytes = {'a', 'b', 'c'}}));
  folder_.write("y.npy", npy_bytes({.count = 1, .extents = {3}, .bytes = {'b', 'c', 'a'}}));
  train("'data': {'x': 'x.npy', 'y': 'y.npy'}, 'net': 'embed8-256c1', 'epochs': 60");
  Words generate{"generate", "out", "--prompt", "a", "--length", "4", "--temperature", "0", "--device", "host"};
  EXPECT_THAT(run_to_end(burro(generate)), exits(2, "must be token numbers"));
  generate.emplace_back("--bytes");
  EXPECT_EQ(answer_of(generate), "abcab");
}

}  // namespace
}  // namespace burro::test
