// What dense layers and convolutions share: each is three matrix products.
#pragma once

#include "nn/arithmetic/lowering.h"

namespace burro::nn {

class ProductLayer : public LayerType {
 public:
  using LayerType::LayerType;

  // Its channels are those that one filter sees.
  [[nodiscard]] virtual Convolution convolution(const Layer& layer, uint columns) const = 0;

  [[nodiscard]] std::vector<LayerOption> options() const override { return {no_bias_option()}; }

  [[nodiscard]] std::vector<TensorSpec> tensors(const Layer& layer) const final {
    if (layer.is_tied) return {};
    const Convolution sizes = convolution(layer, 0);
    const uint fan_out = sizes.filters * sizes.filter_height * sizes.filter_width;
    std::vector<TensorSpec> tensors{
        {layer.name + ".weight", {sizes.filters, sizes.channels}, 0, sizes.taps(), fan_out}};
    if (!traits.gives_one_position)
      tensors.front().shape.insert(tensors.front().shape.end(), {sizes.filter_height, sizes.filter_width});
    if (layer.has_bias) tensors.push_back({layer.name + ".bias", {sizes.filters}, 0, sizes.taps(), fan_out});
    return tensors;
  }

  [[nodiscard]] std::uint64_t multiply_adds(const Layer& layer) const final {
    return layer.output.size() * convolution(layer, 0).taps();
  }

  [[nodiscard]] std::vector<Convolution> products(const Layer& layer, uint columns) const final {
    return std::vector(layer.groups == 1 ? 1 : 0, convolution(layer, columns));
  }

  [[nodiscard]] bool takes_halves(const Layer& layer) const final { return layer.groups != 1; }

  Tensor forward(PassBuilder& pass, Node& node) const override {
    return node.lowering.add_forward(node, convolution(node.layer, pass.columns), 0, node.inputs[0]);
  }

  std::vector<Tensor> backward(PassBuilder& /*pass*/, const Node& node, const Backward& from) const override {
    return node.lowering.add_backward(node, 0, from, node.layer.name);
  }
};

}  // namespace burro::nn
