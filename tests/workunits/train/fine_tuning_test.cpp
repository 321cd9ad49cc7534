// What pretrained nets need: patterns of layers, and given means and deviations.
#include "tests/workunits/train/unit_fixture.h"

namespace burro::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using FineTuning = UnitTest;

TEST_F(FineTuning, FreezeTakesPatternsAndStretchesOfLayers) {
  const std::string net = "3n-ln-relu-3n-ln-2n";
  const auto frozen_by = [&](const std::string& patterns) { return unit_with(net, "'freeze': " + patterns).frozen; };
  EXPECT_THAT(frozen_by("'LN*'"), ElementsAre("ln1", "ln2"));
  EXPECT_THAT(frozen_by("'*2'"), ElementsAre("dense2", "ln2"));
  EXPECT_THAT(frozen_by("'..dense2'"), ElementsAre("dense1", "dense2", "ln1"));
  EXPECT_THAT(frozen_by("['ln1 .. ln2', '!dense*']"), ElementsAre("ln1", "ln2"));
  EXPECT_THAT(frozen_by("'!ln2..'"), ElementsAre("dense1", "dense2", "ln1"));
  EXPECT_THAT(refusal_with(net, "'freeze': 'conv*'"), HasSubstr("fits no layer"));
  EXPECT_THAT(refusal_with(net, "'freeze': 'ln2..ln1'"), HasSubstr("fits no layer"));
  EXPECT_THAT(refusal_with(net, "'freeze': 'dense1..ln3'"), HasSubstr(R"(no layer "ln3")"));
}

TEST_F(FineTuning, GivenMeansAndDeviationsStandInForTheSamplesOwn) {
  const auto given = [](const std::string& keys) { return ", 'standardize': {" + keys + "}"; };
  const TrainUnit unit = unit_with("2n", "'seed': 1", given("'mean': [0.5, -3], 'std': 4"));
  EXPECT_THAT(statistics_of(unit).inputs.means, ElementsAre(0.5, -3));
  EXPECT_THAT(statistics_of(unit).inputs.factors, ElementsAre(0.25, 0.25));
  EXPECT_EQ(unit.canonical(), unit_with("2n", "'seed': 1", given("'mean': [0.5, -3], 'std': [4, 4]")).canonical());
  EXPECT_NE(unit.canonical(), unit_with("2n", "'seed': 1", given("'mean': [0.5, -3], 'std': 2")).canonical());
  for (const auto& [keys, fault] : {std::pair{"'mean': 0", "needs both"},
                                    {"'mean': 0, 'std': 0", "std"},
                                    {"'mean': [1, 2, 3], 'std': 1", "have 2 channels"},
                                    {"'mean': 0, 'std': 255", "does not suit"}})
    EXPECT_THAT(refusal_with("2n", "'seed': 1", given(keys)), HasSubstr(fault));
}

}  // namespace
}  // namespace burro::test
