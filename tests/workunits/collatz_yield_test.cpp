#include "workunits/collatz_yield.h"

#include <gtest/gtest.h>

#include <cmath>
#include <map>

#include "tests/harness/property.h"

namespace burro::test {
namespace {

using collatz::Yield;

// The chance of a glide of `least` or more for a path that has taken these steps, from the end backwards.
double chance_of_glide(unsigned least, unsigned steps, unsigned odd, std::map<std::pair<int, int>, double>& known) {
  if (steps + odd >= least) return 1;
  if (pow(BigInt{3}, odd) < BigInt{1} << steps) return 0;
  if (const auto found = known.find({steps, odd}); found != known.end()) return found->second;
  const double both = chance_of_glide(least, steps + 1, odd, known) + chance_of_glide(least, steps + 1, odd + 1, known);
  return known[{steps, odd}] = both / 2;
}

TEST(Yield, OfAWholeRangeIsItsStartsTimesTheChanceOfALongGlide) {
  for (const unsigned least : {513, 514, 515, 600}) {
    std::map<std::pair<int, int>, double> known;
    const double expected = 5.0 / 9 * 0x1p71 * chance_of_glide(least, 0, 0, known);
    EXPECT_NEAR(Yield(BigInt{1} << 71, 1, 1).glides(least) / expected, 1, 1e-12) << least;
  }
}

TEST(Yield, OfAPartIsTheSumOfItsSegments) {
  check_property(20, [] {
    const BigInt count = BigInt{pick(1 << 16, 1 << 17)} << pick(0, 63);
    const std::uint64_t parts = pick(1, std::uint64_t{1} << pick(0, 40));
    const std::uint64_t part = pick(1, parts);
    const std::uint64_t segments = pick(1, 5);
    const std::uint64_t least = pick(513, 1200);
    double glides = 0;
    double peaks = 0;
    for (std::uint64_t i = 1; i <= segments; ++i) {
      const Yield segment{count, (part - 1) * segments + i, parts * segments};
      glides += segment.glides(least);
      peaks += segment.peaks(44);
    }
    const Yield whole{count, part, parts};
    EXPECT_NEAR(glides, whole.glides(least), 1e-9 * glides);
    EXPECT_NEAR(peaks, whole.peaks(44), 1e-9 * peaks);
  });
}

// The figures come from plain walks of every start. A long glide's excess is about 44, and its square twice that
// squared.
TEST(Yield, FitsRealSearches) {
  const auto expect_excess = [](const Yield& yield, double real, double cluster) {
    EXPECT_NEAR(yield.excess(), real, 3 * std::sqrt(2 * 44 * cluster * real));
  };
  const BigInt start = BigInt{1} << 71;
  const Yield part{start, 4872057334, 8589934592};
  EXPECT_NEAR(part.glides(750), 15, 4);
  expect_excess(part, 182784, 1);
  expect_excess({start, 9999999999999, 10000000000000}, 18412, 1);
  expect_excess({7386436322838, 97, 999}, 5011, 1);
  expect_excess({824633720832, 1, 1}, 627267, 2);
}

TEST(Yield, GivesTheLowestThresholdsThatListNoMore) {
  check_property(20, [] {
    const std::uint64_t parts = pick(1, 1 << 20);
    const Yield yield{BigInt{1} << pick(16, 80), pick(1, parts), parts};
    const auto most = static_cast<double>(pick(1, 1 << 16));
    const std::uint64_t glide = yield.min_glide_for(most);
    const std::uint64_t rise = yield.min_rise_for(most);
    EXPECT_LE(yield.glides(glide), most);
    EXPECT_TRUE(glide == 513 || yield.glides(glide - 1) > most) << glide;
    EXPECT_LE(yield.peaks(rise), most);
    EXPECT_TRUE(rise == 40 || yield.peaks(rise - 1) > most) << rise;
  });
}

// Here a path is followed through all heights between its start and the peak, until hardly any is left.
TEST(Yield, EstimatesPeaksToATenth) {
  constexpr int kRise = 40;
  std::map<int, double> by_odd_steps{{0, 1}};
  double risen = 0;
  for (int steps = 1; steps < 3000; ++steps) {
    std::map<int, double> next;
    for (const auto& [odd, share] : by_odd_steps) {
      const double height = odd * std::log2(3) - steps;
      if (height >= 0) next[odd] += share / 2;
      (height + std::log2(3) + 1 >= kRise ? risen : next[odd + 1]) += share / 2;
    }
    by_odd_steps = next;
  }
  EXPECT_NEAR(Yield(BigInt{1} << 71, 1, 1).peaks(kRise) / (5.0 / 9 * 0x1p71 * risen), 1, 0.1);
}

}  // namespace
}  // namespace burro::test
