// The streams of a run's random numbers. A layer's stream is its position in the net.
#pragma once

#include "kernels/nn/cl/arguments.h"

namespace burro::nn {

inline constexpr uint kShuffleStream = 1U << 31;
inline constexpr uint kHoldoutStream = kShuffleStream + 1;
inline constexpr uint kTextStream = kShuffleStream + 2;
inline constexpr uint kRoundingStream = kShuffleStream + 3;

// A training step draws with its number, and a batch of a test with its number plus this.
inline constexpr uint kFirstTestDraw = 1U << 31;

inline RandomStream random_stream(std::uint64_t seed, std::size_t stream) {
  return {static_cast<uint>(seed), static_cast<uint>(seed >> 32), static_cast<uint>(stream)};
}

}  // namespace burro::nn
