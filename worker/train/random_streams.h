// The streams of a unit's random numbers. A layer's stream is its position in the net.
#pragma once

#include "kernels/nn/cl/arguments.h"

namespace burro::train {

inline constexpr nn::uint kShuffleStream = 1U << 31;
inline constexpr nn::uint kHoldoutStream = kShuffleStream + 1;

// A training step draws with its number, and a batch of a test with its number plus this.
inline constexpr nn::uint kFirstTestDraw = 1U << 31;

inline nn::RandomStream random_stream(std::uint64_t seed, std::size_t stream) {
  return {static_cast<nn::uint>(seed), static_cast<nn::uint>(seed >> 32), static_cast<nn::uint>(stream)};
}

}  // namespace burro::train
