// A vector must not reach from one row of a batch into the next, so a small batch takes narrow ones. These ops have
// longer rows than that, such as all places of a channel.
#pragma once

#include "kernels/nn/op.h"

namespace burro::nn {

inline bool fits_widest_vectors(const Product& product) {
  if (product.direction == kWeightGradient) return product.operands == ElementType::kI8x4;
  const bool is_pointwise = product.depth == product.tap_channels.value && product.stride_y.value == 1 &&
                            product.stride_x.value == 1 && product.padding_y == 0 && product.padding_x == 0;
  return is_pointwise && product.columns % kWidestVector == 0 &&
         (product.operands == ElementType::kF32 || product.scales.column_period.value % kWidestVector == 0);
}

inline bool fits_widest_vectors(const Op& op) {
  if (const auto* product = op.arguments.as<Product>()) return fits_widest_vectors(*product);
  const auto fits = [&](uint row_length) { return (row_length | op.lanes) % kWidestVector == 0; };
  if (const auto* args = op.arguments.as<Rounding>()) {
    const uint stride = args->layout.sample_stride.value;
    return fits(args->period.value) && (stride <= 1 || fits(stride));
  }
  if (const auto* args = op.arguments.as<Activation>()) return fits(args->channel_length.value);
  if (const auto* args = op.arguments.as<SliceNorm>()) return fits(args->columns.value);
  if (const auto* args = op.arguments.as<ByteAttention>()) return fits(args->lanes.value) && args->is_window == 0;
  if (const auto* args = op.arguments.as<IntegerSplitKReduce>())
    return fits(args->reduce.row_length.value | args->scales.column_period.value);
  if (const auto* args = op.arguments.as<ChannelSums>())
    return args->terms != kSpreadSums && fits(args->channel_length);
  if (const auto* args = op.arguments.as<HeadOperands>()) return fits(args->layout.sample_stride.value);
  if (const auto* args = op.arguments.as<WideScore>()) return op.kernel != "softmax_totals" && fits(args->places.value);
  if (const auto* args = op.arguments.as<Update>()) return fits(args->begin | args->trained);
  return (op.arguments.as<Sum>() != nullptr || op.arguments.as<WeightsList>() != nullptr ||
          op.arguments.as<StackedProducts>() != nullptr) &&
         fits(0);
}

}  // namespace burro::nn
