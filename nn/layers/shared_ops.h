// Ops that several layers need, or a layer and the backward pass itself.
#pragma once

#include <algorithm>

#include "nn/graph/pass_builder.h"

namespace burro::nn {

// Two sums over each channel; `terms` says which, as for the kernel channel_sums. Each comes in kChannelLanes parts.
// Halves are added in the order in which they lie, which in their arithmetic depends on the net alone.
inline Tensor add_channel_sums(PassBuilder& pass, uint terms, const Tensor& values, const Tensor& gradient = {},
                               const Tensor& stats = {}) {
  constexpr uint kLongestInOneStage = 8192;
  const uint channels = values.extents[kChannel];
  const uint length = pass.channel_length(shape_of(values));
  constexpr uint kValuesOfALane = 16;
  const uint parts = terms == kPlainSums || values.type == ElementType::kBF16
                         ? std::min(divide_up(length, kValuesOfALane * kChannelLanes), uint{kChannelLanes})
                     : length <= kLongestInOneStage ? 1
                                                    : kChannelLanes;
  const uint lanes = parts * kChannelLanes;
  const std::uint64_t size = std::uint64_t{channels} * 2 * kChannelLanes;
  const Tensor sums = pass.add(
      values.layout() == Layout::kSamplesLast || values.type == ElementType::kBF16 ? "channel_sums" : "place_sums",
      ChannelSums{terms, channels, length, divisor(lanes), divisor(pass.columns)}, {values, gradient, stats},
      {pass.array(parts * size)}, channels * lanes, divide_up(length, lanes));
  // Even one part goes through the reduction, so that a GPU can fuse it with what comes before and after.
  return pass.add(reduction_op(sums, pass.array(size), parts));
}

// Writes each channel's sum of an output's gradient at this offset among the gradients.
inline void add_bias_gradients(PassBuilder& pass, const Tensor& gradient, uint offset) {
  pass.add("bias_gradients", Copy{.to = offset}, {add_channel_sums(pass, kPlainSums, gradient, gradient)},
           {pass.gradients}, gradient.extents[kChannel], kChannelLanes);
}

// Copies a batch into one of the other layout. Padding after the positions becomes 0.
inline Tensor add_transpose(PassBuilder& pass, const Tensor& from, const Tensor& to, QueryKeyFactors factors = {}) {
  const auto positions = static_cast<uint>(shape_of(from).pixels());
  const bool to_samples = to.strides[kSample] == 1;
  const uint padded_rows = to_samples ? pass.columns : round_up(positions, kWidestVector);
  const uint columns = to_samples ? positions : pass.columns;
  const Transpose args{.rows = to_samples ? pass.columns : positions,
                       .padded_rows = padded_rows,
                       .in_plane = from.strides[kChannel],
                       .in_row = from.strides[to_samples ? kSample : kX],
                       .out_plane = to.strides[kChannel],
                       .out_column = to.strides[to_samples ? kX : kSample],
                       .columns = divisor(columns),
                       .row_quads = divisor(padded_rows / 4),
                       .factors = factors};
  return pass.add("transpose_planes", args, {from}, {to}, from.extents[kChannel] * (padded_rows / 4) * columns, 8);
}

// Gives the batch in the pass's layout.
inline Tensor in_layout(PassBuilder& pass, const Tensor& batch) {
  if (batch.layout() == pass.layout) return batch;
  return add_transpose(pass, batch, pass.batch_of(shape_of(batch), batch.type));
}

// Likewise, and with the pass's type too.
inline Tensor in_layout_and_type(PassBuilder& pass, const Tensor& batch) {
  const Tensor laid_out = in_layout(pass, batch);
  if (batch.type == pass.type) return laid_out;
  return pass.add_map(pass.type == ElementType::kBF16 ? "narrow" : "widen", Sum{}, {laid_out}, shape_of(batch));
}

// The arguments of a pool that adds up the blocks of `large`, so as to give `small`.
inline Pool block_pool(const PassBuilder& pass, const Shape& large, const Shape& small) {
  const Extent block{large.height / small.height, large.width / small.width};
  return {pass.grid(large),      pass.grid(small),     block.height, block.width,
          divisor(block.height), divisor(block.width), kSumOfWindow, 1};
}

// Repeats each value over a block.
inline Tensor add_enlarging(PassBuilder& pass, const Tensor& values, const Shape& large) {
  if (shape_of(values) == large) return values;
  return pass.add_map("pool_backward", block_pool(pass, large, shape_of(values)), {kNoTensor, kNoTensor, values},
                      large);
}

// The gradient of add_enlarging().
inline Tensor add_block_sums(PassBuilder& pass, const Tensor& values, const Shape& small) {
  const Shape large = shape_of(values);
  if (small == large) return values;
  return pass.add("pool", block_pool(pass, large, small), {values}, {kNoTensor, pass.batch_of(small)},
                  pass.lanes(small), static_cast<uint>(large.pixels() / small.pixels()));
}

inline Tensor add_sum(PassBuilder& pass, const Tensor& a, const Tensor& b) {
  return pass.add_map("add_values", Sum{1}, {a, b, kNoTensor}, shape_of(a), 2);
}

// The gradient before a ReLU with this slope, from its output and the gradient of that.
inline Tensor add_relu_backward(PassBuilder& pass, const Tensor& output, float slope, const Tensor& gradient) {
  const Activation relu{.function = kRectifier, .slope = slope, .channel_length = divisor(output.strides[kChannel])};
  return pass.add_map("activate_backward", relu, {pass.state, output, kNoTensor, gradient}, shape_of(output));
}

}  // namespace burro::nn
