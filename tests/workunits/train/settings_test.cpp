// Settings that would spoil a model are corrected or refused, and those that only surprise draw a warning.
#include <random>

#include "tests/workunits/train/unit_fixture.h"
#include "workunits/data/formats/npy.h"
#include "workunits/train/checks/leaks.h"

namespace burro::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

class Settings : public UnitTest {
 protected:
  // Writes 30 samples as "x" and "y". `target` makes a value of "y" from all those of "x" and its place.
  void write_arrays(const Extents& extents,
                    const std::function<float(const std::vector<float>&, std::size_t)>& target) const {
    std::mt19937 random;
    Array x{.count = 30, .extents = extents};
    Array y = x;
    while (x.floats.size() < x.count * x.sample_size()) x.floats.push_back(static_cast<float>(random() % 4));
    while (y.floats.size() < x.floats.size()) y.floats.push_back(target(x.floats, y.floats.size()));
    folder.write("x", npy_bytes(x));
    folder.write("y", npy_bytes(y));
  }

  [[nodiscard]] std::string refusal_of_arrays(const std::string& net, const std::string& keys = "'seed': 0") const {
    return refusal_with(net, keys, ", 'y': 'y'");
  }
};

TEST_F(Settings, ACorrectedUnitIsTheOneThatSaysTheKey) {
  for (const auto& [net, keys, data, meant_net, meant_keys, meant_data] : std::vector<std::array<std::string, 6>>{
           {"3n-bn-2n", "'batch': 2", "", "3n-bn-2n", ", 'drop_last': true", ""},
           {"1n-sigmoid", "'loss': 'bce'", "", "1n", "", ""},
           {"1n{sigmoid}", "'loss': 'bce'", "", "1n", "", ""},
           {"2n", "'batch': 8", ", 'scale': 500", "2n", "", ", 'standardize': true"},
           {"2n", "'batch': 8", ", 'scale': 1e-5", "2n", "", ", 'standardize': true"},
           {"1n", "'loss': 'l2'", ", 'label': 'a', 'y_scale': 500", "1n", "", ", 'y_standardize': true"}}) {
    reading.edition = {};
    const TrainUnit unit = unit_with(net, keys, data);
    EXPECT_EQ(unit.canonical(), unit_with(meant_net, keys + meant_keys, data + meant_data).canonical());
    EXPECT_EQ(unit.notes.size(), 1U) << net << keys << data;
    reading.edition = kFirstEdition;
    EXPECT_NE(unit.canonical(), unit_with(net, keys, data).canonical());
  }
  reading.edition = {};
  EXPECT_EQ(unit_with("3n-bn-2n", "'batch': 2, 'epochs': 3").total_steps(), 6U);
}

TEST_F(Settings, AUnitThatWasRightKeepsItsCanonicalForm) {
  for (const auto& [net, keys, data] :
       std::vector<std::array<std::string, 3>>{{"3n-bn-2n", "'batch': 3", ""},
                                               {"3n-bn-2n", "'batch': 2, 'steps': 2", ""},
                                               {"3n-bn-2n", "'batch': 1, 'freeze': 'bn1'", ""},
                                               {"3n-ln-2n", "'batch': 2", ""},
                                               {"1n-sigmoid", "'loss': 'l2'", ", 'label': 'label'"},
                                               {"2n", "'batch': 8", ", 'scale': 500, 'standardise': false"},
                                               {"bn-2n", "'batch': 8", ", 'scale': 500"},
                                               {"2n", "'batch': 2, 'schedule': {'warmup': 3}", ""}}) {
    reading.edition = {};
    const Json now = unit_with(net, keys, data).canonical();
    reading.edition = kFirstEdition;
    EXPECT_EQ(now, unit_with(net, keys, data).canonical());
  }
}

TEST_F(Settings, InRoundsEachWorkersBatchesCount) {
  reading.workers = 2;
  folder.write("x", "a,label\n1,0\n2,1\n3,0\n4,1\n5,0\n6,1\n7,0\n8,1\n");
  EXPECT_TRUE(unit_with("3n-bn-2n", "'batch': 3").drops_last);
  EXPECT_THAT(refusal_with("2n", "'batch': 2, 'schedule': {'warmup': 3}"), HasSubstr("outlasts the run's 2"));
}

TEST_F(Settings, WhatOnlyTheAuthorCanMendIsRefusedWithItsKey) {
  folder.write("wide", "a,s,t\n1,0.1,300\n2,0.3,900\n");
  for (const auto& [net, keys, data, refusal] : std::vector<std::array<std::string, 4>>{
           {"3n-bn-2n", "'batch': 1", "", R"(batches of one sample; raise "batch")"},
           {"3n-bn-2n", "'batch': 2, 'drop_last': false", "", R"("drop_last": true)"},
           {"1n-relu", "'loss': 'bce'", "", "bounds the logits"},
           {"1n-sigmoid-drop", "'loss': 'bce'", "", "bounds the logits"},
           {"2n", "'batch': 2, 'schedule': {'warmup': 4}", "", R"("warmup" of 4 steps outlasts the run's 3)"},
           {"2n", "'batch': 1, 'loss': {'weights': [1, 2]}", "", R"(do nothing with a "batch" of 1)"},
           {"1n", "'loss': {'name': 'huber', 'delta': 99}", ", 'label': 'a', 'y_scale': 500", R"("y_standardize")"}}) {
    reading.edition = {};
    EXPECT_THAT(refusal_with(net, keys, data), HasSubstr(refusal));
    reading.edition = kFirstEdition;
    EXPECT_EQ(refusal_with(net, keys, data), "");
  }
  reading.edition = {};
  folder.write("x", folder.read("wide"));
  EXPECT_THAT(refusal_with("2n", "'loss': 'l2'", ", 'label': [2, 3]"), HasSubstr("neglect the narrow ones"));
  EXPECT_EQ(refusal_with("2n", "'loss': 'l2'", ", 'label': [2, 3], 'y_standardize': false"), "");
  folder.write("x", "a,label\n1,1\n2,1\n");
  EXPECT_THAT(refusal_with("2n", "'seed': 0"), HasSubstr("of one class"));
  EXPECT_THAT(refusal_with("2n", "'edition': 1"), HasSubstr("must be 2"));
}

TEST_F(Settings, ThoseThatOnlySurpriseDrawAWarning) {
  for (const auto& [keys, data, warning] : std::vector<std::array<std::string, 3>>{
           {"'batch': 2, 'shuffle': false", "", "sorted by class"},
           {"'arithmetic': 2", "", "changes nothing"},
           {"'patience': 2", ", 'holdout': 0.4, 'stratify': true", R"("keep": "best")"}}) {
    EXPECT_THAT(unit_with("2n", keys, data).warnings, ElementsAre(HasSubstr(warning)));
  }
}

TEST_F(Settings, ANetThatSeesItsTargetsIsRefused) {
  for (const std::size_t places : {1, 3}) {
    write_arrays({8}, [&](const std::vector<float>& x, std::size_t i) { return x[(i + places) % x.size()]; });
    for (const char* layer : {"attn2", "4c1x3{pad=0x1}", "gn2"})
      EXPECT_THAT(refusal_of_arrays(fmt::format("embed4-{}-4c1", layer)), HasSubstr("{causal}")) << layer;
    EXPECT_TRUE(is_language_model(unit_with("embed4-attn2{causal}-4c1", "'seed': 0", ", 'y': 'y'")));
    EXPECT_THAT(refusal_of_arrays("8n", "'loss': 'l2'"), HasSubstr("sees the values"));
  }
  write_arrays({8}, [](const std::vector<float>& x, std::size_t i) { return x[i]; });
  EXPECT_THAT(refusal_of_arrays("embed4-attn2{causal}-4c1"), HasSubstr(R"(move "y" on by one)"));
  // Tags may depend on all tokens.
  write_arrays({8}, [](const std::vector<float>& x, std::size_t i) { return x[(i + 1) % x.size()] > 1 ? 1 : 0; });
  EXPECT_FALSE(is_language_model(unit_with("embed4-attn2-4c1", "'seed': 0", ", 'y': 'y'")));

  std::string table = "a,copy,price\n";
  for (int row = 0; row < 30; ++row) table += fmt::format("{0},{1},{1}\n", row % 7, row % 11);
  folder.write("x", table);
  EXPECT_THAT(refusal_with("1n", "'loss': 'l2'", ", 'label': 'price'"), HasSubstr(R"("copy", is a copy)"));
  EXPECT_EQ(refusal_with("1n", "'loss': 'l2'", ", 'label': 'price', 'ignore': 'copy'"), "");
}

TEST_F(Settings, AnImagesTargetsMustFollowItsMovesAndSuitItsLoss) {
  write_arrays({4, 4}, [](const std::vector<float>& x, std::size_t i) { return x[i]; });
  EXPECT_EQ(refusal_of_arrays("flip-4c1"), "");
  EXPECT_THAT(refusal_of_arrays("4c1-flip"), HasSubstr("not their labels"));
  EXPECT_THAT(refusal_of_arrays("1c1-rt1", "'loss': 'l2'"), HasSubstr("not their targets"));
  write_arrays({4, 4}, [](const std::vector<float>& x, std::size_t i) { return 80 * x[i]; });
  EXPECT_THAT(refusal_of_arrays("1c1", "'loss': 'mix'"), HasSubstr(R"("y_scale" such as 0.004)"));
}

TEST_F(Settings, AVoidLabelBecomesNoClass) {
  write_arrays({4, 4}, [](const std::vector<float>& x, std::size_t i) { return x[i] == 3 ? 255 : x[i]; });
  for (const char* net : {"3c1", "256c1"}) EXPECT_THAT(refusal_of_arrays(net), HasSubstr(R"({"ignore": 255})"));
  EXPECT_EQ(unit_with("3c1", "'loss': {'ignore': 255}", ", 'y': 'y'").canonical().at("loss").at("ignore"), 255);
  EXPECT_FALSE(unit_with("256c1", "'loss': {'ignore': -100}", ", 'y': 'y'").canonical().contains("loss"));
  write_arrays({4, 4}, [](const std::vector<float>& x, std::size_t i) { return x[i] == 3 ? -100 : x[i]; });
  EXPECT_TRUE(unit_with("3c1", "'seed': 0", ", 'y': 'y'").ignores(-100));
  EXPECT_THAT(refusal_of_arrays("3c1", "'loss': {'ignore': 0.5}"), AllOf(HasSubstr("ignore"), HasSubstr("whole")));
}

TEST_F(Settings, KeysThatCannotWorkAreRefused) {
  EXPECT_THAT(refusal_with("2n", "'keep': 'best'"), HasSubstr(R"(give "data" a "holdout")"));
  EXPECT_THAT(refusal_with("2n", "'loss': {'weights': [1, 2, 3]}"),
              HasSubstr(R"(3 "weights", but the net has 2 classes)"));
  EXPECT_THAT(refusal_with("2n", "'loss': {'name': 'l2', 'delta': 1}"), HasSubstr("the loss l2: unknown key"));
  EXPECT_THAT(refusal_with("2n", "'batch': 1", ", 'folds': 6, 'fold': 1"), HasSubstr("need at least as many samples"));
  EXPECT_THAT(refusal_with("2n", "'batch': 1", ", 'folds': 2"), HasSubstr("go together"));
  EXPECT_THAT(refusal_with("2n", "'batch': 1", ", 'y_standardize': true"),
              HasSubstr("needs targets that are quantities"));
}

TEST_F(Settings, KeysAtTheirDefaultsChangeNoUnit) {
  EXPECT_EQ(unit_with("2n", "'seed': 4, 'keep': 'last', 'drop_last': false, 'loss': {'label_smoothing': 0}",
                      ", 'holdout': 0.4, 'holdout_seed': 4, 'stratify': false")
                .canonical(),
            unit_with("2n", "'seed': 4", ", 'holdout': 0.4").canonical());
  EXPECT_THAT(statistics_of(unit_with("2n", "'loss': {'weights': 'balanced'}")).class_weights,
              ElementsAre(5.0F / 6, 5.0F / 4));
}

}  // namespace
}  // namespace burro::test
