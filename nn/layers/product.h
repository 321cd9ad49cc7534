// What dense layers and convolutions share: each is three matrix products.
#pragma once

#include "kernels/nn/convolution.h"
#include "nn/graph/layer_type.h"

namespace burro::nn {

inline LayerTraits of_a_product(LayerTraits traits) {
  traits.has_outputs = traits.fuses_rectifier = traits.fuses_gate = true;
  return traits;
}

inline BufferId add_product(PassBuilder& pass, const Product& product, ProductBuffers buffers) {
  switch (pass.arithmetic) {
    case Arithmetic::kFloat32:
      if (const std::uint64_t parts = parts_of(product); parts > 1)
        buffers.parts = pass.floats(parts * product.part_stride);
      pass.add(product_op(product, buffers));
  }
  return buffers.c;
}

class ProductLayer : public LayerType {
 public:
  explicit ProductLayer(LayerTraits own_traits) : LayerType{of_a_product(own_traits)} {}

  [[nodiscard]] virtual Convolution convolution(const Layer& layer, uint columns) const = 0;

  [[nodiscard]] std::vector<LayerOption> options() const override {
    return {{"nobias", [](Scanner& /*scanner*/, Layer& layer) { layer.has_bias = false; },
             [](const Layer& layer) -> std::string { return layer.has_bias ? "" : "nobias"; }}};
  }

  [[nodiscard]] std::vector<TensorSpec> tensors(const Layer& layer) const final {
    const Convolution sizes = convolution(layer, 0);
    const uint fan_out = sizes.filters * sizes.filter_height * sizes.filter_width;
    std::vector<TensorSpec> tensors{
        {layer.name + ".weight", {sizes.filters, sizes.channels}, 0, sizes.taps(), fan_out}};
    if (!traits.flattens)
      tensors.front().shape.insert(tensors.front().shape.end(), {sizes.filter_height, sizes.filter_width});
    if (layer.has_bias) tensors.push_back({layer.name + ".bias", {sizes.filters}, 0, sizes.taps(), fan_out});
    return tensors;
  }

  BufferId forward(PassBuilder& pass, Node& node) const final {
    Product product = convolution(node.layer, pass.columns).product(kForward);
    product.a_offset = node.offsets.front();
    product.finish = {node.layer.has_bias ? kAddBiasAndRectify : kRectify, node.offsets.back(), node.slope};
    return add_product(
        pass, product,
        {.a = pass.state, .b = node.inputs[0], .extra = pass.state, .c = pass.batch_of(node.layer.output)});
  }

  std::vector<BufferId> backward(PassBuilder& pass, const Node& node, const Backward& from) const final {
    const Convolution sizes = convolution(node.layer, pass.columns);
    const BufferId input = node.inputs[0];
    if (node.is_trained) {
      pass.label = node.layer.name + " weights";
      Product product = sizes.product(kWeightGradient);  // its last row is the bias's gradient
      product.c_offset = node.offsets.front();
      add_product(pass, product, {.a = input, .b = from.gradient, .extra = input, .c = pass.gradients});
    }
    if (!from.needs_input_gradient) return {};
    pass.label = node.layer.name + " backward";
    Product product = sizes.product(kInputGradient);
    product.a_offset = node.offsets.front();
    if (from.gate_slope != 1) product.finish = {.action = kGate, .slope = from.gate_slope};
    return {add_product(pass, product,
                        {.a = pass.state, .b = from.gradient, .extra = input, .c = pass.batch_of(node.layer.input)})};
  }
};

}  // namespace burro::nn
