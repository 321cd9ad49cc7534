// The ops of a convolution with several groups.
#pragma once

#include <algorithm>

#include "nn/layers/product.h"

namespace burro::nn {

class GroupedConvolution {
 public:
  // `sizes` has the channels of one group.
  GroupedConvolution(PassBuilder& pass, const Node& node, const Convolution& sizes)
      : pass_{pass}, node_{node}, sizes_{sizes} {}

  Tensor add_forward() {
    return pass_.add_map("convolve_groups", arguments(bias_epilogue(sizes_, node_.offset(0))),
                         {pass_.state, node_.inputs[0]}, layer_.output, divide_up(sizes_.taps(), 2));
  }

  std::vector<Tensor> add_backward(const Backward& from) {
    const Grouped args = arguments({.action = kRelu, .slope = 1});
    if (node_.is_trained) {
      const uint parts = args.lanes.value / kChannelLanes;
      const std::uint64_t size = std::uint64_t{args.entries} * kChannelLanes;
      const uint turns = divide_up(pass_.channel_length(layer_.output), args.lanes.value);
      // Mesa does not unroll the loop over the taps, and could not finish a long sum.
      const bool is_depthwise = layer_.outputs == layer_.groups && sizes_.channels == 1 && turns <= 1 << 12;
      const uint shares = is_depthwise ? divide_up(sizes_.taps(), kTapsOfALane) * sizes_.filters : args.entries;
      const Tensor sums = pass_.add(is_depthwise ? "depthwise_weight_sums" : "grouped_weight_sums", args,
                                    {node_.inputs[0], from.gradient}, {pass_.array(parts * size)},
                                    shares * args.lanes.value, turns * (is_depthwise ? kTapsOfALane : 1));
      const Tensor totals = pass_.add_reduction(sums, parts, static_cast<uint>(size));
      pass_.add("grouped_gradients", args, {totals}, {pass_.gradients}, args.entries, kChannelLanes);
    }
    if (!from.needs_input_gradient) return {};
    return {pass_.add_map("convolve_groups_backward", args, {pass_.state, kNoTensor, from.gradient}, layer_.input,
                          args.filter_height * args.filter_width.value * (args.group_filters.value + 3) / 2)};
  }

 private:
  [[nodiscard]] Grouped arguments(Epilogue epilogue) const {
    const uint entries = (sizes_.taps() + (sizes_.has_bias ? 1 : 0)) * sizes_.filters;
    // A sum is cut until a GPU is full, as far as its lanes keep some length; and always so far that Mesa can finish.
    const uint turns = divide_up(pass_.channel_length(layer_.output), kChannelLanes);
    const uint blocks = pass_.type == ElementType::kBF16 ? 1 << 16 : 1 << 14;
    const uint parts = std::max(std::min(blocks / entries, turns / 16), divide_up(turns, 1 << 14));
    return {.in = pass_.grid(layer_.input),
            .out = pass_.grid(layer_.output),
            .group_channels = divisor(sizes_.channels),
            .group_filters = divisor(sizes_.filters / layer_.groups),
            .filter_width = divisor(sizes_.filter_width),
            .filter_height = sizes_.filter_height,
            .stride_y = divisor(sizes_.stride_y),
            .stride_x = divisor(sizes_.stride_x),
            .padding_y = sizes_.padding_y,
            .padding_x = sizes_.padding_x,
            .dilation_y = sizes_.dilation_y,
            .dilation_x = sizes_.dilation_x,
            .weights = node_.offset(0),
            .weight_columns = sizes_.weight_columns(),
            .filters = divisor(sizes_.filters),
            .entries = entries,
            .lanes = divisor(parts * kChannelLanes),
            .epilogue = epilogue};
  }

  PassBuilder& pass_;
  const Node& node_;
  const Layer& layer_ = node_.layer;
  Convolution sizes_;
};

}  // namespace burro::nn
