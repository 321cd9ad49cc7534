#include "server/deficit.h"

#include <gtest/gtest.h>

#include <cmath>
#include <random>

namespace burro::test {
namespace {

using server::Deficit;
using server::next_deficit;
using server::refutes;

int results_until_refuted(Deficit deficit, double missed) {
  int results = 0;
  for (; !refutes(deficit) && results < 10'000; ++results)
    deficit = next_deficit(deficit, {4096, std::llround(4096 * (1 - missed))});
  return results;
}

TEST(Deficit, RefutesSoonerTheMoreIsMissed) {
  EXPECT_EQ(results_until_refuted({}, 0.5), 1);
  EXPECT_LE(results_until_refuted({}, 0.1), 5);
  EXPECT_LE(results_until_refuted({}, 0.01), 500);
  EXPECT_EQ(results_until_refuted({}, 0), 10'000);
}

TEST(Deficit, IsNotPaidForByAnHonestOrLuckyPast) {
  Deficit deficit{};
  for (int i = 0; i < 10'000; ++i) deficit = next_deficit(deficit, {4096, 5000});
  for (const double missed : {0.5, 0.1, 0.01})
    EXPECT_EQ(results_until_refuted(deficit, missed), results_until_refuted({}, missed));
}

TEST(Deficit, AddsUpOverResultsThatAreEachTooSmallToShowIt) {
  Deficit deficit{};
  EXPECT_FALSE(refutes(next_deficit(deficit, {10, 0})));
  for (int i = 0; i < 100; ++i) deficit = next_deficit(deficit, {10, 5});
  EXPECT_TRUE(refutes(deficit));
}

// The bound on false alarms rests on this. The sum runs over the Poisson law of a count of equal clusters.
TEST(Deficit, GrowsByOddsOfAtMostOneOnAverageForHonestClusters) {
  constexpr double kFarFromZero = 1000;
  for (int size = 1; size <= server::kClusterSize; ++size) {
    for (const double expected : {1.0, 100.0, 4096.0}) {
      const double clusters = expected / size;
      Deficit mean_odds{};
      for (int count = 0; count < 2 * clusters + 50; ++count) {
        const double log_chance = count * std::log(clusters) - clusters - std::lgamma(count + 1);
        const Deficit next = next_deficit({kFarFromZero, kFarFromZero, kFarFromZero}, {expected, size * count});
        for (std::size_t i = 0; i < next.size(); ++i)
          mean_odds.at(i) += std::exp(log_chance + next.at(i) - kFarFromZero);
      }
      for (const double odds : mean_odds) EXPECT_LE(odds, 1 + 1e-9) << size << " " << expected;
    }
  }
}

TEST(Deficit, SparesAMillionHonestResultsWithFourTimesPoissonsVariance) {
  std::mt19937_64 random{1};
  std::poisson_distribution<std::int64_t> clusters{1024};
  Deficit deficit{};
  for (int i = 0; i < 1'000'000; ++i) {
    deficit = next_deficit(deficit, {4096, 4 * clusters(random)});
    ASSERT_FALSE(refutes(deficit)) << i;
  }
}

}  // namespace
}  // namespace burro::test
