// The limits of a training unit. docs/training.md lists them.
#pragma once

#include <cstdint>

namespace burro {

inline constexpr std::uint32_t kMaxLayers = 1000;
inline constexpr std::uint32_t kMaxWindow = 128;  // a side of a filter or a pool, of its stride and of its padding
inline constexpr std::uint32_t kMaxSignal = 1 << 16;
inline constexpr std::uint64_t kMaxParameters = 1 << 27;

inline constexpr std::uint32_t kMaxBatch = 1 << 16;
inline constexpr std::uint32_t kMaxEpochs = 1'000'000;
inline constexpr std::uint32_t kMaxSteps = 1U << 31;

// Of one batch, with its samples rounded up to a multiple of kBatchRounding. They keep indices within 32 bits.
inline constexpr std::uint32_t kBatchRounding = 16;
inline constexpr std::uint64_t kMaxBatchValues = 1 << 30;
inline constexpr std::uint64_t kMaxBatchPixels = 1 << 27;
inline constexpr std::uint64_t kMaxBatchSsimValues = 1 << 25;

// A setting is 0 or at least this, which keeps subnormals out of its products.
inline constexpr float kLeastSetting = 1e-12F;
inline constexpr float kLargestSetting = 1e30F;
inline constexpr float kLargestBelowOne = 1 - 0x1p-24F;

}  // namespace burro
