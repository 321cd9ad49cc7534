#include "kernels/collatz/tuning.h"

#include <gtest/gtest.h>

namespace burro::collatz {
namespace {

Target gpu(std::uint64_t memory, std::uint64_t local_memory = 48 << 10) {
  return {.device = opencl::DeviceInfo{.type = opencl::DeviceType::kGpu,
                                       .compute_units = 128,
                                       .global_memory = memory,
                                       .largest_buffer = memory / 4,
                                       .local_memory = local_memory}};
}

constexpr std::uint64_t kGiB = 1 << 30;

TEST(DefaultTuning, ShrinksEveryTableOnASmallDevice) {
  for (const Goal goal : {Goal::kDelay, Goal::kConverge}) {
    const Tuning large = default_tuning(goal, gpu(8 * kGiB));
    const Tuning small = default_tuning(goal, gpu(kGiB / 4));
    EXPECT_LE(small.piece_bits + 2, large.piece_bits);
    EXPECT_LE(small.queue_bits + 2, large.queue_bits);
    EXPECT_LE(small.max_depth + 2, large.max_depth);
  }
}

TEST(DefaultTuning, UsesSmallerGroupsWhereLocalMemoryIsTheLeastThatOpenClPromises) {
  EXPECT_EQ(default_tuning(Goal::kDelay, gpu(8 * kGiB, 32 << 10)).group_size, 128U);
}

TEST(DefaultTuning, BuildsTheDeepestSieveOnlyForALongRangeInLongSegments) {
  const auto depth = [](unsigned count_bits, std::uint32_t segments) {
    return default_tuning(Goal::kDelay, gpu(8 * kGiB), std::uint64_t{1} << count_bits, segments).max_depth;
  };
  EXPECT_GT(depth(44, 256), depth(40, 1));
  EXPECT_GT(depth(44, 256), depth(44, 65536));
}

}  // namespace
}  // namespace burro::collatz
