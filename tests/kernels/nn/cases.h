// What the kernels are compared with the twin on.
#pragma once

#include <array>

#include "kernels/nn/attention.h"
#include "kernels/nn/convolution.h"
#include "tests/harness/test_engines.h"

namespace burro::test {

// Trains nets that hold every layer between them. `size` sets their channels, sides and optimizers.
void compare_nets(TestBench& bench, unsigned size, unsigned batch);
// Compares only attention's own kernels, and so compiles no others.
void compare_attention(TestBench& bench, const nn::AttentionHeads& heads);
void compare_attention_in_bytes(TestBench& bench, const nn::AttentionHeads& heads);
// Compares only the kernels that know the layout.
void compare_transformer_with_positions_last(TestBench& bench, unsigned positions, unsigned head_size = 3);
// First trains the example of each layer that has a kernel which those nets lack.
void expect_every_kernel_was_compared(TestBench& bench);

// For a property test: any strides, padding and filter that fit.
nn::Convolution pick_convolution(unsigned samples, unsigned longest_side, unsigned most_filters);

// False if the tiling cannot do this product.
bool compare_product(TestBench& bench, const nn::Tiling& tiling, const nn::Convolution& convolution,
                     unsigned direction);

// The fewest columns of a batch for which a tiling is always allowed.
inline unsigned column_step(const nn::Tiling& tiling) {
  return tiling.is_solo() ? tiling.columns : nn::kNarrowestVector;
}

inline constexpr std::array<unsigned, 3> kDirections{nn::kForward, nn::kInputGradient, nn::kWeightGradient};

}  // namespace burro::test
