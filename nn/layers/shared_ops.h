// Ops that several layers need, or a layer and the backward pass itself.
#pragma once

#include <algorithm>

#include "nn/graph/pass_builder.h"

namespace burro::nn {

// Two sums over each channel; `terms` says which, as for the kernel channel_sums. Each comes in kChannelLanes parts.
inline BufferId add_channel_sums(PassBuilder& pass, const Shape& shape, uint terms, BufferId values, BufferId gradient,
                                 BufferId facts) {
  constexpr uint kLongestInOneStage = 8192;
  const uint channels = shape.channels;
  const uint length = pass.channel_length(shape);
  constexpr uint kValuesOfALane = 16;
  const uint parts = terms == kPlainSums
                         ? std::min(divide_up(length, kValuesOfALane * kChannelLanes), uint{kChannelLanes})
                     : length <= kLongestInOneStage ? 1
                                                    : kChannelLanes;
  const uint lanes = parts * kChannelLanes;
  const std::uint64_t size = std::uint64_t{channels} * 2 * kChannelLanes;
  const BufferId sums = pass.add({"channel_sums",
                                  ChannelSums{terms, channels, length, divisor(lanes), divisor(pass.columns)},
                                  {values, gradient, facts, pass.floats(parts * size)},
                                  channels * lanes,
                                  divide_up(length, lanes)});
  return pass.add_reduction(sums, parts, static_cast<uint>(size));
}

// The arguments of a pool that adds up the blocks of `large`, so as to give `small`.
inline Pool block_pool(const PassBuilder& pass, const Shape& large, const Shape& small) {
  const Extent block{large.height / small.height, large.width / small.width};
  return {pass.grid(large),      pass.grid(small),     block.height, block.width,
          divisor(block.height), divisor(block.width), kSumOfWindow, 1};
}

// Repeats each value over a block.
inline BufferId add_enlarging(PassBuilder& pass, BufferId values, const Shape& small, const Shape& large) {
  if (small == large) return values;
  return pass.add({"pool_backward",
                   block_pool(pass, large, small),
                   {values, values, values, pass.batch_of(large)},
                   pass.lanes(large)});
}

// The gradient of add_enlarging().
inline BufferId add_block_sums(PassBuilder& pass, BufferId values, const Shape& large, const Shape& small) {
  if (small == large) return values;
  return pass.add({"pool",
                   block_pool(pass, large, small),
                   {values, pass.batch_of({}), pass.batch_of(small)},
                   pass.lanes(small),
                   static_cast<uint>(large.pixels() / small.pixels())});
}

// a + b, through a rectifier with this slope.
inline BufferId add_sum(PassBuilder& pass, const Shape& shape, BufferId a, BufferId b, float slope = 1) {
  return pass.add({"add_values", Sum{slope}, {a, b, pass.batch_of(shape)}, pass.lanes(shape), 2});
}

// The gradient before a rectifier with a fixed slope, from the one after it.
inline BufferId add_gate(PassBuilder& pass, const Shape& shape, BufferId rectified, float slope, BufferId gradient) {
  const Activation rectifier{
      .function = kRectifier, .slope = slope, .channel_length = divisor(pass.channel_length(shape))};
  return pass.add(
      {"activate_backward", rectifier, {pass.state, rectified, gradient, pass.batch_of(shape)}, pass.lanes(shape)});
}

}  // namespace burro::nn
