// Writes a net's forward and backward ops from its graph.
#pragma once

#include <algorithm>
#include <optional>

#include "nn/fusion.h"
#include "nn/graph/random_streams.h"
#include "nn/integer_layers.h"
#include "nn/layers/rounded.h"
#include "nn/layers/shared_ops.h"
#include "nn/state_layout.h"

namespace burro::nn {

// For one pass. Its arguments must outlive it.
class NetOps {
 public:
  NetOps(PassBuilder& pass, const Graph& net, const StateLayout& layout) : pass_{pass}, net_{net}, layout_{layout} {}

  // Gives the net's output.
  BufferId add_forward(BufferId input) {
    std::vector<BufferId> values{input};
    for (const Layer& layer : net_.layers()) {
      const std::size_t i = nodes_.size();
      Node& node =
          nodes_.emplace_back(Node{layer, random_stream(pass_.seed, i), layout_.offsets[i], layout_.is_trained[i],
                                   fusions_[i].slope, fusions_[i].relu_slope, is_integer_[i]});
      for (const ValueId value : layer.inputs) {
        node.inputs.push_back(values[value]);
        node.input_shapes.push_back(net_.shape_of(value));
      }
      pass_.label = layer.name + " forward";
      node.output = fusions_[i].is_absorbed ? node.inputs.front() : layer.type->forward(pass_, node);
      values.push_back(node.output);
    }
    add_rounding_of_weights(pass_);
    return values.back();
  }

  // After add_forward(): writes the gradients of all trained tensors. A value with several users gets the sum of their
  // gradients, from the last user to the first.
  void add_backward(BufferId output_gradient) {
    std::vector<bool> needs_gradient{false};  // by value: whether a trained tensor lies before it
    const auto has_input_in_need = [&](const Layer& layer) {
      return std::any_of(layer.inputs.begin(), layer.inputs.end(),
                         [&](ValueId value) { return needs_gradient[value]; });
    };
    for (const Node& node : nodes_) needs_gradient.push_back(node.is_trained || has_input_in_need(node.layer));

    std::vector<std::optional<BufferId>> gradients(needs_gradient.size());
    gradients.back() = output_gradient;
    for (std::size_t i = nodes_.size(); i-- > 0;) {
      if (!needs_gradient[i + 1]) continue;
      const Node& node = nodes_[i];
      const Fusion& fusion = fusions_[i];
      pass_.label = node.layer.name + " backward";
      Backward from{gradients[i + 1].value(), has_input_in_need(node.layer), fusion.relu_slope};
      if (fusion.slope != 1 && !fusion.is_gated)
        from.gradient = add_gate(pass_, node.layer.output, node.output, fusion.slope, from.gradient);
      if (node.layer.type->traits.fuses_sum)
        from.addend = std::exchange(gradients[node.layer.inputs.front()], std::nullopt);
      const std::vector<BufferId> of_inputs =
          fusion.is_absorbed ? std::vector{from.gradient} : node.layer.type->backward(pass_, node, from);
      for (std::size_t k = of_inputs.size(); k-- > 0;) {
        const ValueId value = node.layer.inputs[k];
        std::optional<BufferId>& sum = gradients[value];
        if (needs_gradient[value]) sum = sum ? add_sum(pass_, net_.shape_of(value), *sum, of_inputs[k]) : of_inputs[k];
      }
    }
  }

  // After add_backward(): the optimizer's step.
  void add_update(const Optimizer& optimizer) {
    Update update = optimizer.update();
    update.trained = layout_.trained;
    update.first = layout_.first_moments;
    update.second = layout_.second_moments;
    pass_.label = "optimizer";
    const BufferId factor = optimizer.clip != 0 ? add_clip_factor(optimizer.clip) : pass_.gradients;
    pass_.add({"update", update, {factor, pass_.gradients, pass_.state}, layout_.updated, 2});
  }

  // Moves image targets as the net's first `layers` layers move its input: the same stream and draw make the same
  // moves.
  BufferId add_target_moves(BufferId targets, std::uint32_t channels, std::size_t layers, float fill) {
    for (std::size_t i = 0; i < layers; ++i) {
      Layer layer = net_.layers()[i];
      if (!layer.type->traits.moves_pixels) continue;
      layer.input.channels = layer.output.channels = channels;
      pass_.label = layer.name + " on the targets";
      Node node{.layer = layer, .stream = random_stream(pass_.seed, i), .fill = fill, .inputs = {targets}};
      targets = layer.type->forward(pass_, node);
    }
    return targets;
  }

 private:
  BufferId add_clip_factor(float greatest_norm) {
    const uint parts = std::min(divide_up(layout_.trained, 16 * kClipLanes), uint{kClipLanes});
    const uint lanes = parts * kClipLanes;
    const Clip args{layout_.trained, divisor(lanes), greatest_norm};
    const BufferId sums =
        pass_.add({"square_sums", args, {pass_.gradients, pass_.floats(lanes)}, lanes, divide_up(args.trained, lanes)});
    return pass_.add(
        {"find_clip_factor", args, {pass_.add_reduction(sums, parts, kClipLanes), pass_.floats(1)}, 1, kClipLanes});
  }

  PassBuilder& pass_;
  const Graph& net_;
  const StateLayout& layout_;
  std::vector<Fusion> fusions_ = fuse(net_);
  std::vector<bool> is_integer_ = integer_layers(net_, pass_.arithmetic);
  std::vector<Node> nodes_;  // by layer
};

}  // namespace burro::nn
