// Makes a stack of matrices nearly orthogonal, as cl/optimizer/newton_schulz.cl describes.
#pragma once

#include "nn/graph/pass_builder.h"

namespace burro::nn {

// Matrices of one shape, one after another.
struct StackShape {
  uint count = 0;
  uint rows = 0;
  uint columns = 0;

  [[nodiscard]] std::uint64_t size() const { return std::uint64_t{count} * rows * columns; }
};

// The length to which a side must be padded with zeros.
uint padded_side(uint side, ElementType operands);

// In place. Each matrix has a norm of at most 1, padded sides, and no more columns than rows.
void add_newton_schulz(PassBuilder& pass, const Tensor& stack, StackShape shape, ElementType operands);

}  // namespace burro::nn
