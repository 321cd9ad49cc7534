#include "worker/jobs/train/state/packing.h"

#include <gmock/gmock.h>

#include <cmath>
#include <random>

namespace burro::train {
namespace {

std::vector<float> packed_and_back(const std::vector<float>& values, Packing packing, std::uint32_t step = 1) {
  std::vector<float> back = unpacked(packed(values, packing, step, 1).values, packing);
  back.resize(values.size());
  return back;
}

TEST(Packing, TakesANeighbourOfEachValueAndIsRightOnAverage) {
  constexpr std::uint32_t kTries = 1000;
  std::vector<float> values;
  for (int i = 0; i < 100; ++i) values.push_back(static_cast<float>(i < 64 ? std::sin(i) : std::exp(-i / 3.0)));
  for (const Packing packing : {Packing::kChange, Packing::kMoments}) {
    std::vector<double> means(values.size());
    const auto gap_at = [&](std::size_t i) {
      return packing == Packing::kMoments ? std::abs(values[i]) : 1.01 * (i < 64 ? 1 : values[64]) / 7;
    };
    for (std::uint32_t step = 0; step < kTries; ++step) {
      for (std::size_t i = 0; const float value : packed_and_back(values, packing, step)) {
        ASSERT_LE(std::abs(value - values[i]), gap_at(i));
        means[i++] += double{value} / kTries;
      }
    }
    for (std::size_t i = 0; i < values.size(); ++i) EXPECT_NEAR(means[i], values[i], gap_at(i) / 16) << i;
  }
  EXPECT_LT(2 * (packed_words(64000, Packing::kChange) + packed_words(128000, Packing::kMoments)), 2 * 64000);
}

TEST(Packing, KeepsAMeanSquareAboveZeroAndAnyWordsFinite) {
  EXPECT_THAT(packed_and_back({1, 0x1p-90F, 0}, Packing::kMoments), testing::ElementsAre(1, 0x1p-30F, 0));
  EXPECT_THAT(packed_and_back({-1, 0x1p-90F, 0}, Packing::kMoments), testing::ElementsAre(-1, 0, 0));
  EXPECT_THAT(packed_and_back({0, 0}, Packing::kChange), testing::Each(0));
  std::mt19937 random;
  std::vector<float> words(1000, 65535);
  while (words.size() < 50000) words.push_back(static_cast<float>(random() % 65536));
  for (const Packing packing : {Packing::kChange, Packing::kMoments})
    EXPECT_TRUE(std::ranges::all_of(unpacked(words, packing), [](float value) { return std::isfinite(value); }));
}

}  // namespace
}  // namespace burro::train
