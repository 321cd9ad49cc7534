#include "kernels/collatz/tuning.h"

#include <gtest/gtest.h>

#include <numeric>

#include "kernels/collatz/delay/windows.h"
#include "kernels/collatz/descent/lookahead.h"
#include "kernels/collatz/tables.h"

namespace burro::collatz {
namespace {

Target gpu(std::uint64_t memory, std::uint64_t local_memory = 48 << 10) {
  return {.device = DeviceInfo{.type = DeviceType::kGpu,
                               .compute_units = 128,
                               .global_memory = memory,
                               .largest_buffer = memory / 4,
                               .local_memory = local_memory}};
}

constexpr std::uint64_t kGiB = 1 << 30;

TEST(DefaultTuning, ShrinksEveryTableOnASmallDevice) {
  for (const Goal goal : {Goal::kDelay, Goal::kConverge, Goal::kGlide}) {
    const Tuning large = default_tuning(goal, gpu(8 * kGiB));
    const Tuning small = default_tuning(goal, gpu(kGiB / 4));
    EXPECT_LE(small.piece_bits + 2, large.piece_bits);
    EXPECT_LE(small.queue_bits + 2, large.queue_bits);
    EXPECT_LE(small.max_depth + 2, large.max_depth);
  }
}

TEST(DefaultTuning, LooksFurtherAheadForALongRangeWithinAQuarterOfTheMemoryAndTwoGibibytes) {
  const auto bytes = [](std::uint64_t memory, unsigned count_bits) {
    const Tuning tuning = default_tuning(Goal::kGlide, gpu(memory), std::uint64_t{1} << count_bits);
    const std::vector<u64> classes = survivor_counts(tuning.max_depth);
    return tuning.lookahead_bytes() + sizeof(Residue) * std::reduce(classes.begin(), classes.end()) +
           (sizeof(u64) << tuning.queue_bits);
  };
  for (std::uint64_t memory = kGiB / 4; memory <= 128 * kGiB; memory += memory / 8)
    EXPECT_LE(bytes(memory, 56), std::min(memory / 4, 2 * kGiB)) << memory;
  EXPECT_GT(bytes(8 * kGiB, 50), 2 * bytes(8 * kGiB, 40));
}

TEST(DefaultTuning, LooksNoFurtherAheadWhereSegmentsAreTooShortForTheSieve) {
  EXPECT_EQ(default_tuning(Goal::kGlide, gpu(8 * kGiB), std::uint64_t{1} << 50, 65536).lookahead_kib,
            default_tuning(Goal::kGlide, gpu(8 * kGiB)).lookahead_kib);
}

TEST(DefaultTuning, KeepsTheBuffersOfVerifyWithinAQuarterOfTheMemoryAndTwoGibibytes) {
  for (std::uint64_t memory = kGiB / 4; memory <= 128 * kGiB; memory += memory / 8) {
    const Tuning tuning = default_tuning(Goal::kVerify, gpu(memory), std::uint64_t{1} << 60);
    const std::vector<double> classes(60, 1);
    const Lookahead lookahead{classes, 59, tuning.split, kMostStepsAhead, tuning.lookahead_bytes()};
    const std::uint64_t tables = sizeof(u64) * lookahead.all_words();
    EXPECT_LE(tables, memory / 4) << "the largest buffer";
    EXPECT_LE(tables + (sizeof(PartClass) << tuning.piece_bits) + (sizeof(u64) << tuning.queue_bits),
              std::min(memory / 4, 2 * kGiB) - (4 << 20))
        << memory;
  }
}

TEST(DefaultTuning, KeepsTheBuffersOfALongDelayRangeWithinAQuarterOfTheMemory) {
  for (std::uint64_t memory = kGiB / 4; memory <= 128 * kGiB; memory += memory / 8) {
    const Tuning tuning = default_tuning(Goal::kDelay, gpu(memory), std::uint64_t{1} << 56);
    const std::uint64_t windows = sizeof(u16) * most_window_entries(std::uint64_t{1} << tuning.piece_bits, tuning);
    const std::uint64_t sieve = (sizeof(Residue) << tuning.max_depth) / 4;  // under a quarter of the residues remain
    EXPECT_LE(windows + sieve + (sizeof(u64) << tuning.queue_bits), memory / 4) << memory;
  }
}

TEST(DefaultTuning, BuildsTheDeepestSieveOnlyForALongRangeInLongSegments) {
  const auto depth = [](unsigned count_bits, std::uint32_t segments) {
    return default_tuning(Goal::kDelay, gpu(8 * kGiB), std::uint64_t{1} << count_bits, segments).max_depth;
  };
  EXPECT_GT(depth(44, 256), depth(40, 1));
  EXPECT_GT(depth(44, 256), depth(44, 65536));
}

TEST(DefaultTuning, SplitsClassesOnlyInLongSegments) {
  const auto split = [](std::uint32_t segments) {
    return default_tuning(Goal::kGlide, gpu(8 * kGiB), std::uint64_t{1} << 50, segments).split;
  };
  EXPECT_GT(split(256), 0U);
  EXPECT_EQ(split(65536), 0U);
}

TEST(DefaultTuning, KeepsTheUsualSieveForGentleLaunches) {
  Target gentle = gpu(8 * kGiB);
  gentle.gentle = true;
  for (const Goal goal : {Goal::kDelay, Goal::kConverge, Goal::kGlide})
    EXPECT_EQ(default_tuning(goal, gentle, std::uint64_t{1} << 56).max_depth, default_tuning(goal, gentle).max_depth);
}

}  // namespace
}  // namespace burro::collatz
