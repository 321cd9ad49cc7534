#include "tools/predict/sampling.h"

#include <gmock/gmock.h>

#include <cmath>

namespace burro::test {
namespace {

// The share of each token among many draws, from these probabilities.
std::vector<double> shares_drawn(const std::vector<float>& probabilities, const predict::Sampling& sampling) {
  constexpr unsigned kDraws = 4000;
  std::vector<float> logits;
  for (const float probability : probabilities) logits.push_back(std::log(probability) + 7);
  std::vector<double> shares(logits.size());
  for (unsigned draw = 0; draw < kDraws; ++draw) shares.at(predict::draw_token(logits, sampling, draw)) += 1.0 / kDraws;
  return shares;
}

// A share of 0 must be exact.
void expect_shares(const predict::Sampling& sampling, const std::vector<double>& expected) {
  const std::vector<double> shares = shares_drawn({0.1F, 0.4F, 0.2F, 0.3F}, sampling);
  for (std::size_t i = 0; i < shares.size(); ++i)
    EXPECT_NEAR(shares[i], expected[i], expected[i] == 0 ? 0 : 0.025) << i;
}

TEST(Sampling, FollowsTheSoftmaxAtItsTemperature) {
  expect_shares({}, {0.1, 0.4, 0.2, 0.3});
  expect_shares({.temperature = 0.5}, {1 / 30.0, 16 / 30.0, 4 / 30.0, 9 / 30.0});
  expect_shares({.temperature = 0}, {0, 1, 0, 0});
}

TEST(Sampling, KeepsTheTopKAndThenTheTopP) {
  expect_shares({.top_k = 2}, {0, 4 / 7.0, 0, 3 / 7.0});
  expect_shares({.top_p = 0.75}, {0, 4 / 9.0, 2 / 9.0, 3 / 9.0});
  expect_shares({.top_p = 1e-9}, {0, 1, 0, 0});
  expect_shares({.top_k = 3, .top_p = 0.75}, {0, 4 / 7.0, 0, 3 / 7.0});
  expect_shares({.temperature = 0.5, .top_p = 0.75}, {0, 16 / 25.0, 0, 9 / 25.0});
}

TEST(Sampling, PrefersTheFirstOfEqualsAndIsUnchangedByAFilterThatKeepsAll) {
  const std::vector<float> equals(4, 0.25F);
  EXPECT_THAT(shares_drawn(equals, {.top_k = 2}), testing::ElementsAre(testing::Gt(0.4), testing::Gt(0.4), 0, 0));
  EXPECT_EQ(shares_drawn(equals, {.top_k = 9, .top_p = 0.99}), shares_drawn(equals, {}));
}

}  // namespace
}  // namespace burro::test
