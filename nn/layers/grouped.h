// The ops of a convolution with several groups.
#pragma once

#include <algorithm>

#include "nn/layers/product.h"

namespace burro::nn {

class GroupedConvolution {
 public:
  // `stored` has the channels of one group.
  GroupedConvolution(PassBuilder& pass, const Layer& layer, const StoredConvolution& stored)
      : pass_{pass}, layer_{layer}, stored_{stored} {}

  BufferId add_forward(BufferId input, float slope) {
    return pass_.add({"convolve_groups",
                      arguments(stored_.forward_finish(slope)),
                      {pass_.state, input, pass_.batch_of(layer_.output)},
                      pass_.lanes(layer_.output),
                      divide_up(stored_.sizes.taps(), 2)});
  }

  void add_weight_gradient(BufferId input, BufferId gradient) {
    const Grouped args = arguments({});
    const uint parts = args.lanes.value / kChannelLanes;
    const std::uint64_t size = std::uint64_t{args.entries} * kChannelLanes;
    const BufferId sums = pass_.add({"grouped_weight_sums",
                                     args,
                                     {input, gradient, pass_.floats(parts * size)},
                                     args.entries * args.lanes.value,
                                     divide_up(pass_.channel_length(layer_.output), args.lanes.value)});
    const BufferId folded = pass_.add_reduction(sums, parts, static_cast<uint>(size));
    pass_.add({"grouped_gradients", args, {folded, pass_.gradients}, args.entries, kChannelLanes});
  }

  BufferId add_input_gradient(BufferId gradient, BufferId rectified, float relu_slope) {
    const Grouped args = arguments({.action = relu_slope != 1 ? kReluBackward : kRelu, .slope = relu_slope});
    return pass_.add({"convolve_groups_backward",
                      args,
                      {pass_.state, rectified, gradient, pass_.batch_of(layer_.input)},
                      pass_.lanes(layer_.input),
                      args.filter_height * args.filter_width.value * (args.group_filters.value + 3) / 2});
  }

 private:
  [[nodiscard]] Grouped arguments(Epilogue epilogue) const {
    const Convolution& sizes = stored_.sizes;
    const uint entries = (sizes.taps() + (sizes.has_bias ? 1 : 0)) * sizes.filters;
    // A sum is cut until a GPU is full, as far as its lanes keep some length; and always so far that Mesa can finish.
    const uint turns = divide_up(pass_.channel_length(layer_.output), kChannelLanes);
    const uint parts = std::max(std::min((1U << 14) / entries, turns / 16), divide_up(turns, 1 << 14));
    return {.in = pass_.grid(layer_.input),
            .out = pass_.grid(layer_.output),
            .group_channels = divisor(sizes.channels),
            .group_filters = divisor(sizes.filters / layer_.groups),
            .filter_width = divisor(sizes.filter_width),
            .filter_height = sizes.filter_height,
            .stride_y = divisor(sizes.stride_y),
            .stride_x = divisor(sizes.stride_x),
            .padding_y = sizes.padding_y,
            .padding_x = sizes.padding_x,
            .weights = stored_.offset,
            .weight_columns = sizes.weight_columns(),
            .filters = divisor(sizes.filters),
            .entries = entries,
            .lanes = divisor(parts * kChannelLanes),
            .epilogue = epilogue};
  }

  PassBuilder& pass_;
  const Layer& layer_;
  StoredConvolution stored_;
};

}  // namespace burro::nn
