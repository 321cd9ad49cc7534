// The limits of a training unit. docs/training.md lists them.
#pragma once

#include "nn/graph/limits.h"

namespace burro {

inline constexpr std::uint32_t kMaxBatch = 1 << 16;
inline constexpr std::uint32_t kMaxEpochs = 1'000'000;
inline constexpr std::uint32_t kMaxSteps = 1U << 31;

inline constexpr std::uint32_t kMaxScoredClasses = 1024;
inline constexpr std::uint64_t kMaxRankedOutputs = 1 << 26;  // AUC keeps each output of each sample of a set

// These limits keep a batch's indices within 32 bits. Its samples are rounded up to a multiple of kBatchRounding.
inline constexpr std::uint32_t kBatchRounding = 16;
inline constexpr std::uint64_t kMaxBatchValues = 1 << 30;
inline constexpr std::uint64_t kMaxBatchLogits = std::uint64_t{1} << 31;
inline constexpr std::uint64_t kMaxBatchPixels = 1 << 27;
inline constexpr std::uint64_t kMaxBatchSsimValues = 1 << 25;

}  // namespace burro
