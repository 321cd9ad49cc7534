// `bn`: batch norm of each channel. It uses the batch's statistics while it is trained, and else the running ones.
#include "nn/layers/list.h"
#include "nn/layers/shared_ops.h"

namespace burro::nn {
namespace {

Norm norm_arguments(const PassBuilder& pass, const Node& node) {
  return {.weight = node.offset(0),
          .bias = node.offset(1),
          .running_mean = node.offset(2),
          .running_variance = node.offset(3),
          .pixels = static_cast<uint>(node.layer.input.pixels()),
          .channel_length = divisor(pass.channel_length(node.layer.input)),
          .columns = divisor(pass.columns),
          .uses_batch = pass.is_training && node.is_trained ? 1U : 0U,
          .slope = 1};
}

struct BatchNormLayer final : LayerType {
  BatchNormLayer() : LayerType{{.word = "bn", .mixes_samples = true}} {}

  [[nodiscard]] std::vector<TensorSpec> tensors(const Layer& layer) const override {
    const std::vector<std::uint64_t> shape{layer.input.channels};
    return {{layer.name + ".weight", shape, 1},
            {layer.name + ".bias", shape, 0},
            {.name = layer.name + ".running_mean", .shape = shape, .start = 0, .is_running_statistic = true},
            {.name = layer.name + ".running_var", .shape = shape, .start = 1, .is_running_statistic = true}};
  }

  // Saves the kNormStats of each channel.
  Tensor forward(PassBuilder& pass, Node& node) const override {
    const Shape& shape = node.layer.input;
    const Tensor input = node.inputs[0];
    const Norm norm = norm_arguments(pass, node);
    const Tensor stats = node.saved.emplace_back(pass.array(std::uint64_t{shape.channels} * kNormStats));
    const Tensor sums = norm.uses_batch != 0 ? add_channel_sums(pass, kSpreadSums, input) : kNoTensor;
    pass.add("norm_statistics", norm, {sums, pass.state, input}, {pass.gradients, stats}, shape.channels,
             kChannelLanes);
    return pass.add_map("normalize_batch", norm, {pass.state, stats, input, kNoTensor}, shape);
  }

  std::vector<Tensor> backward(PassBuilder& pass, const Node& node, const Backward& from) const override {
    const Shape& shape = node.layer.input;
    const Norm norm = norm_arguments(pass, node);
    const Tensor stats = node.saved[0];
    if (norm.uses_batch != 0) {
      const Tensor sums = add_channel_sums(pass, kNormSums, node.inputs[0], from.gradient, stats);
      pass.add("norm_gradients", norm, {sums}, {pass.gradients, stats}, shape.channels, kChannelLanes);
    }
    if (!from.needs_input_gradient) return {};
    return {pass.add_map("normalize_backward", norm, {stats, node.inputs[0], from.gradient}, shape)};
  }

  [[nodiscard]] TorchText torch_text(const Layer& layer) const override {
    return {fmt::format("nn.BatchNorm2d({})", layer.input.channels)};
  }
};

}  // namespace

LayerTypes batch_norm_layers() { return one_of_each<BatchNormLayer>(); }

}  // namespace burro::nn
