// The limits of a net and of its settings. docs/training.md lists them.
#pragma once

#include <cstdint>

namespace burro {

inline constexpr std::uint32_t kMaxLayers = 1000;
inline constexpr std::uint32_t kMaxBranches = 64;
inline constexpr std::uint32_t kMaxWindow = 128;  // a side of a filter or a pool, of its stride and of its padding
inline constexpr std::uint32_t kMaxSignal = 1 << 16;
inline constexpr std::uint64_t kMaxParameters = 1 << 29;
inline constexpr std::uint32_t kMaxTokens = 1 << 20;
inline constexpr std::uint64_t kMaxLogits = 1
                                            << 29;  // of one sample, from a last layer that works position by position
inline constexpr std::uint32_t kMaxAttendedPositions = 1 << 14;

// These keep the loops of a lane within what Mesa's CPU device can run.
inline constexpr std::uint32_t kMaxHeadsWithOptions = 256;  // with `kv`, `qknorm` or `rope`
inline constexpr std::uint32_t kMaxHeadSize = 256;          // as kMostHeadSize of the kernels
inline constexpr std::uint32_t kMaxGroupTaps = 1 << 14;

// A setting is 0 or at least this, which keeps subnormals out of its products.
inline constexpr float kLeastSetting = 1e-12F;
inline constexpr float kLargestSetting = 1e30F;
inline constexpr float kLargestBelowOne = 1 - 0x1p-24F;

}  // namespace burro
