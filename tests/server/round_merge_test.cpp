#include "server/campaigns/rounds/round_merge.h"

#include <gtest/gtest.h>

namespace burro::server {
namespace {

ModelFile state_with(float trained, float running, float moment) {
  return {{{"trained", {{1}, {trained}}}, {"running", {{1}, {running}}}, {"moments", {{1}, {moment}}}},
          StateHeader{}.metadata()};
}

// The velocities are 2 and 5, so the steps are (2 + 2 / 2) / 2 and (4 + 5 / 2) / 2.
TEST(Rounds, TheMergeTakesNesterovsStepOnTheMeanChangeAndAveragesTheRest) {
  RoundState state{state_with(8, 100, 100)};
  for (const auto& [mean, expected] : {std::pair{2.0F, 9.5F}, {4.0F, 12.75F}}) {
    RoundMerge merge{std::move(state)};
    EXPECT_TRUE(merge.add(state_with(mean - 1, 3, 0x1p-90F)));
    EXPECT_FALSE(merge.add({}));
    EXPECT_TRUE(merge.add(state_with(mean + 1, 4, 0x3p-90F)));
    state = std::move(merge).finish({.rate = 0.5, .momentum = 0.5}, 50).value();
    EXPECT_EQ(state.shared.tensors.at("trained").values[0], expected);
    EXPECT_EQ(state.shared.tensors.at("running").values[0], 3.5);
    EXPECT_EQ(state.shared.tensors.at("moments").values[0], 0x1p-89F);
  }
  EXPECT_FALSE(RoundMerge{state}.finish({}, 100));
  RoundMerge overflowing{state};
  overflowing.add(state_with(3e38F, 0, 0));
  EXPECT_FALSE(std::move(overflowing).finish({}, 100));
}

}  // namespace
}  // namespace burro::server
