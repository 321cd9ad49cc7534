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

// A convolution with its weights in the state, and its biases straight after them.
struct StoredConvolution {
  Convolution sizes;
  uint offset = 0;

  [[nodiscard]] Finish forward_finish(float slope) const {
    return {sizes.has_bias ? kAddBiasAndRectify : kRectify, offset + sizes.taps() * sizes.weight_columns(), slope};
  }

  BufferId add_forward(PassBuilder& pass, BufferId input, float slope = 1) const {
    Product product = sizes.product(kForward);
    product.a_offset = offset;
    product.finish = forward_finish(slope);
    const BufferId output = pass.batch_of({sizes.filters, sizes.out_height(), sizes.out_width()});
    return add_product(pass, product, {.a = pass.state, .b = input, .extra = pass.state, .c = output});
  }

  void add_weight_gradient(PassBuilder& pass, BufferId input, BufferId gradient) const {
    Product product = sizes.product(kWeightGradient);  // its last row is the bias's gradient
    product.c_offset = offset;
    add_product(pass, product, {.a = input, .b = gradient, .extra = input, .c = pass.gradients});
  }

  // `rectified` is the input. It is read only with a slope other than 1.
  BufferId add_input_gradient(PassBuilder& pass, BufferId gradient, BufferId rectified, float gate_slope = 1) const {
    Product product = sizes.product(kInputGradient);
    product.a_offset = offset;
    if (gate_slope != 1) product.finish = {.action = kGate, .slope = gate_slope};
    const BufferId output = pass.batch_of({sizes.channels, sizes.height, sizes.width});
    return add_product(pass, product, {.a = pass.state, .b = gradient, .extra = rectified, .c = output});
  }
};

class ProductLayer : public LayerType {
 public:
  explicit ProductLayer(LayerTraits own_traits) : LayerType{of_a_product(own_traits)} {}

  // Its channels are those that one filter sees.
  [[nodiscard]] virtual Convolution convolution(const Layer& layer, uint columns) const = 0;

  [[nodiscard]] std::vector<LayerOption> options() const override { return {no_bias_option()}; }

  [[nodiscard]] std::vector<TensorSpec> tensors(const Layer& layer) const final {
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

  BufferId forward(PassBuilder& pass, Node& node) const override {
    return stored(pass, node).add_forward(pass, node.inputs[0], node.slope);
  }

  std::vector<BufferId> backward(PassBuilder& pass, const Node& node, const Backward& from) const override {
    pass.label = node.layer.name + " weights";
    if (node.is_trained) stored(pass, node).add_weight_gradient(pass, node.inputs[0], from.gradient);
    if (!from.needs_input_gradient) return {};
    pass.label = node.layer.name + " backward";
    return {stored(pass, node).add_input_gradient(pass, from.gradient, node.inputs[0], from.gate_slope)};
  }

 protected:
  [[nodiscard]] StoredConvolution stored(const PassBuilder& pass, const Node& node) const {
    return {convolution(node.layer, pass.columns), node.offsets.front()};
  }
};

}  // namespace burro::nn
