// `burro show` and `burro compare`.
#include <cmath>
#include <nlohmann/json.hpp>

#include "support/gzip.h"
#include "tests/harness/stored_bytes.h"
#include "tests/harness/training_fixture.h"
#include "workunits/data/formats/safetensors.h"
#include "workunits/json.h"

namespace burro::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

class Inspection : public TrainingProgramTest {
 protected:
  void run_into(const std::string& out) const { answer_of({"run", "unit.json", "--out", out, "--device", "host"}); }
  [[nodiscard]] Json shown(const std::string& path) const { return Json::parse(answer_of({"show", path, "--json"})); }

  [[nodiscard]] Json differences(const std::string& one, const std::string& other) const {
    const Outcome outcome = run_to_end(burro({"compare", one, other, "--json"}));
    EXPECT_THAT(outcome, exits(1));
    return Json::parse(outcome.out);
  }

  void write_matrix(const std::string& file, const std::vector<float>& values, const std::string& name = "w") const {
    folder_.write(file, safetensors_bytes({.tensors = {{name, {{2, 3}, values}}}}));
  }
};

TEST_F(Inspection, ExplainsAStartUnlessAFileHasItsName) {
  EXPECT_EQ(shown("27").at("path"), (Json{{"start", "27"}, {"delay", 111}, {"glide", 96}, {"peak", "9232"}}));
  EXPECT_EQ(shown("3^3"), shown("27"));
  EXPECT_EQ(shown("1").at("path").at("delay"), 0);
  EXPECT_EQ(shown("2,602,714,556,700,227,743").at("path").at("glide"), 1639);
  EXPECT_EQ(shown("2^600").at("path").at("delay"), 600);
  EXPECT_EQ(shown("54").at("path"),
            (Json{{"start", "54"}, {"delay", 112}, {"glide", 1}, {"peak", "54"}, {"highest_after_the_fall", "9232"}}));
  answer_of({"show", "27", "--html", "page.html"});
  EXPECT_THAT(folder_.read("page.html"), HasSubstr("The path of"));
  EXPECT_THAT(run_to_end(burro({"show", "0"})), exits(2, "starts at 1 or above"));
  EXPECT_THAT(run_to_end(burro({"show", "2.5"})), exits(2, "is not a whole number"));
  EXPECT_THAT(run_to_end(burro({"show", "27.json"})), exits(2, "27.json"));

  folder_.write("27", folder_.read("unit.json"));
  EXPECT_EQ(shown("27"), shown("unit.json"));
}

TEST_F(Inspection, ExplainsEachFileOfATrainingRun) {
  const Json unit = shown("unit.json");
  EXPECT_EQ(unit.at("unit").at("parameters"), (4 * 9 + 4) + (3 * 64 + 3));
  EXPECT_EQ(unit.at("layers").at(2).at("output"), "4x4x4");
  EXPECT_EQ(unit.at("unit").at("steps"), 2 * kStepsPerEpoch);

  run_into("out");
  EXPECT_EQ(shown("out/checkpoint").at("state").at("epochs_finished"), 2);
  EXPECT_THAT(answer_of({"show", "out/checkpoint", "--unit", "unit.json"}), testing::ContainsRegex("Percent +100"));
  for (const char* other : {"out/result.json", "unit.json", "27"})
    EXPECT_THAT(run_to_end(burro({"show", other, "--unit", "unit.json"})), exits(2, "--unit is for a checkpoint"));
  const Json run = shown("out");
  EXPECT_EQ(run.at("epochs").at(1).at("test_loss"),
            Json::parse(folder_.read("out/result.json")).at("epochs").at(1).at("test_loss"));
  EXPECT_EQ(run.at("tensors"), shown("out/model.safetensors").at("tensors"));

  answer_of({"show", "out", "--html", "page.html"});
  EXPECT_THAT(folder_.read("page.html"),
              AllOf(HasSubstr("<figcaption>Accuracy"), HasSubstr("class=\"box"), HasSubstr(">conv1.weight</text>")));
  EXPECT_THAT(answer_of({"show", "out", "--torch"}),
              AllOf(HasSubstr("self.conv1 = nn.Conv2d(1, 4, (3, 3), stride=(1, 1), padding=(1, 1), bias=True)"),
                    HasSubstr("self.dense1 = nn.Linear(64, 3, bias=True)")));
}

TEST_F(Inspection, ExplainsEachFileOfASearch) {
  write_unit("delay", "1", "30", 3);
  run_into("out");
  EXPECT_EQ(shown("unit.json").at("unit").at("stop"), "31");
  EXPECT_GT(shown("unit.json").at("estimates").at("time_on_one_core_seconds"), 0);
  EXPECT_THAT(answer_of({"show", "unit.json"}), testing::ContainsRegex("\nTime on one core +[0-9.]+ s\n"));
  EXPECT_THAT(answer_of({"show", "unit.json"}), HasSubstr("\nMemory under BOINC "));
  EXPECT_EQ(shown("out/checkpoint").at("state").at("starts_searched"), "30");
  folder_.write("upload", gzipped(folder_.read("out/result.json")));
  EXPECT_EQ(shown("upload").at("records").at(0), (Json{{"start", "27"}, {"delay", 111}}));
  answer_of({"show", "out", "--html", "page.html"});
  EXPECT_THAT(folder_.read("page.html"), HasSubstr("The path of the best start"));
  folder_.write("out/checkpoint", folder_.read("out/checkpoint").substr(0, 90));
  EXPECT_THAT(run_to_end(burro({"show", "out/checkpoint"})), exits(2, "out/checkpoint is a damaged checkpoint"));
}

TEST_F(Inspection, GivesTheSingularValuesOfATextbookMatrixAndKeepsItsNameText) {
  write_matrix("m", {3, 2, 2, 2, 3, -2}, "<script>");
  const Json tensor = shown("m").at("tensors").at(0);
  EXPECT_THAT(tensor.at("singular_values").get<std::vector<double>>(),
              testing::Pointwise(testing::DoubleNear(1e-9), {5, 3}));
  EXPECT_NEAR(tensor.at("effective_rank").get<double>(), std::pow(8.0 / 5, 5.0 / 8) * std::pow(8.0 / 3, 3.0 / 8), 1e-9);
  EXPECT_NEAR(tensor.at("norm").get<double>(), std::sqrt(34), 1e-9);
  EXPECT_EQ(tensor.at("minimum"), -2);
  EXPECT_EQ(tensor.at("maximum"), 3);
  answer_of({"show", "m", "--html", "page.html"});
  EXPECT_THAT(folder_.read("page.html"), testing::Not(HasSubstr("<script")));
}

TEST_F(Inspection, MeasuresHowFarTwoTensorsAreApart) {
  write_matrix("a", {1, 2, 2, 0, 0, 0});
  write_matrix("b", {1, 2, -2, 4, 0, 0});
  EXPECT_EQ(differences("a", "b").at("tensors").at(0), (Json{{"name", "w"},
                                                             {"dot", 1},
                                                             {"cosine", 1.0 / 15},
                                                             {"squared", 32},
                                                             {"euclidean", std::sqrt(32.0)},
                                                             {"hamming", 2},
                                                             {"hamming_similarity", 1 - 2.0 / 6},
                                                             {"differing_bits", 3}}));
  write_matrix("c", {1, 2, 2, 0, 0, 0}, "v");
  EXPECT_EQ(differences("a", "c").at("tensors_of_other_shapes").size(), 2U);
}

TEST_F(Inspection, FindsTheEpochInWhichTwoRunsPart) {
  run_into("a");
  run_into("same");
  write_training_unit(2, "'schedule': {'factor': 0.5}");  // which first acts in epoch 2
  run_into("b");
  EXPECT_THAT(answer_of({"compare", "a", "same/result.json"}), HasSubstr("are the same"));
  const Json found = differences("a", "b");
  EXPECT_EQ(found.at("parting").at("first_epoch"), 2);
  EXPECT_EQ(found.at("results").at("units_differ_in"), Json::array({"schedule"}));
  EXPECT_EQ(found.at("tensors").size(), 4U);

  folder_.write("same/model.safetensors", folder_.read("b/model.safetensors"));
  EXPECT_EQ(differences("a", "same").at("tensors"), found.at("tensors"));
}

TEST_F(Inspection, FindsTheSegmentInWhichTwoSearchesPartAndTheUnitThatDecides) {
  write_unit("delay", "100", "1000", 10);
  run_into("a");
  Json forged = Json::parse(folder_.read("a/result.json"));
  forged["segments"][7]["total_delay"] = "1";
  folder_.write("b.json", forged.dump());

  const Json parting = differences("a", "b.json").at("parting");
  EXPECT_EQ(parting.at("first_segment"), 7);
  folder_.write("unit.json", parting.at("unit_that_decides").dump());
  EXPECT_EQ(Json::parse(unbroken_result("host")).at("segments").at(0), parting.at("in_a"));
  EXPECT_THAT(run_to_end(burro({"compare", "a", "unit.json"})), exits(2, "unit.json is no result and no model"));
}

}  // namespace
}  // namespace burro::test
