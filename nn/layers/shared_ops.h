// Ops that several layers need, or a layer and the backward pass itself.
#pragma once

#include "nn/graph/pass_builder.h"

namespace burro::nn {

// Two sums over each channel; `terms` says which, as for the kernel channel_sums. Each comes in kChannelLanes parts.
inline BufferId add_channel_sums(PassBuilder& pass, const Shape& shape, uint terms, BufferId values, BufferId gradient,
                                 BufferId facts) {
  constexpr uint kLongestInOneStage = 8192;
  const uint channels = shape.channels;
  const uint length = pass.channel_length(shape);
  const uint parts = length <= kLongestInOneStage ? 1 : kChannelLanes;
  const uint lanes = parts * kChannelLanes;
  const std::uint64_t size = std::uint64_t{channels} * 2 * kChannelLanes;
  const BufferId sums = pass.floats(size);
  const BufferId first_stage = parts == 1 ? sums : pass.floats(parts * size);
  pass.add({"channel_sums",
            ChannelSums{terms, channels, length, divisor(lanes), divisor(pass.columns)},
            {values, gradient, facts, first_stage},
            channels * lanes,
            divide_up(length, lanes)});
  if (parts > 1) {
    const Fold fold{.parts = parts,
                    .part_stride = static_cast<uint>(size),
                    .row_length = divisor(1),
                    .finish = {.action = kKeepRaw}};
    pass.add({"fold", fold, {first_stage, first_stage, sums}, fold.part_stride, parts});
  }
  return sums;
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
