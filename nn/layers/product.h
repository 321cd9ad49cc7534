// What dense layers and convolutions share: each is three matrix products.
#pragma once

#include "kernels/nn/convolution.h"
#include "nn/layers/rounded.h"

namespace burro::nn {

inline LayerTraits of_a_product(LayerTraits traits) {
  traits.has_outputs = traits.fuses_rectifier = traits.fuses_gate = true;
  return traits;
}

inline BufferId add_product(PassBuilder& pass, const Product& product, ProductBuffers buffers) {
  if (const std::uint64_t parts = parts_of(product); parts > 1)
    buffers.parts = pass.floats(parts * product.part_stride);
  if (product.is_integer != 0) buffers.maxima = pass.maxima;
  pass.add(product_op(product, buffers));
  return buffers.c;
}

// A convolution with its weights in the state, and its biases straight after them.
struct StoredConvolution {
  Convolution sizes;
  uint offset = 0;

  [[nodiscard]] Epilogue forward_finish(float slope) const {
    return {sizes.has_bias ? kBiasAndRelu : kRelu, offset + sizes.taps() * sizes.weight_columns(), slope};
  }

  // Adds its operands to the node's.
  BufferId add_forward(PassBuilder& pass, Node& node, BufferId input, float slope = 1) const {
    const auto [weights, in] =
        node.operands.emplace_back(sizes.is_integer ? add_rounded_operands(pass, node, sizes, offset, input)
                                                    : ForwardOperands{in_floats(pass.state, offset), in_floats(input)});
    Product product = product_of(kForward, weights.rounding.column_maxima, in.rounding.column_maxima);
    product.a_offset = weights.quads_offset;
    product.epilogue = forward_finish(slope);
    const BufferId output = pass.batch_of({sizes.filters, sizes.out_height(), sizes.out_width()});
    return add_product(pass, product, {.a = weights.quads, .b = in.quads, .extra = pass.state, .c = output});
  }

  // For the node's forward product of this number. Gives the input's gradient, if that is needed.
  std::vector<BufferId> add_backward(PassBuilder& pass, const Node& node, uint number, const Backward& from,
                                     const std::string& name) const {
    const auto [weights, in] = node.operands.at(number);
    pass.label = name + " backward";
    const Operand gradient =
        sizes.is_integer ? add_rounded_gradient(pass, node, sizes, number, from) : in_floats(from.gradient);
    if (node.is_trained) {
      pass.label = name + " weights";
      Product product = product_of(kWeightGradient, in.rounding.row_maxima, gradient.rounding.row_maxima);
      product.c_offset = offset;  // its last row is the bias's gradient
      add_product(pass, product, {.a = in.lines, .b = gradient.lines, .extra = in.lines, .c = pass.gradients});
    }
    if (!from.needs_input_gradient) return {};
    pass.label = name + " backward";
    Product product = product_of(kInputGradient, weights.rounding.row_maxima, gradient.rounding.column_maxima);
    product.a_offset = weights.lines_offset;
    const bool is_gated = from.relu_slope != 1;
    if (is_gated) product.epilogue = {.action = kReluBackward, .slope = from.relu_slope};
    const BufferId output = pass.batch_of({sizes.channels, sizes.height, sizes.width});
    return {add_product(
        pass, product,
        {.a = weights.lines, .b = gradient.quads, .extra = is_gated ? in.signs : gradient.quads, .c = output})};
  }

 private:
  // Floats serve in every form.
  static Operand in_floats(BufferId values, uint first = 0) { return {values, values, values, {}, first, first}; }

  [[nodiscard]] Product product_of(uint direction, uint row_maxima, uint column_maxima) const {
    Product product = sizes.product(direction);
    product.scales.row_maxima = row_maxima;
    product.scales.column_maxima = column_maxima;
    return product;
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
    return stored(pass, node).add_forward(pass, node, node.inputs[0], node.slope);
  }

  std::vector<BufferId> backward(PassBuilder& pass, const Node& node, const Backward& from) const override {
    return stored(pass, node).add_backward(pass, node, 0, from, node.layer.name);
  }

 protected:
  [[nodiscard]] StoredConvolution stored(const PassBuilder& pass, const Node& node) const {
    Convolution sizes = convolution(node.layer, pass.columns);
    sizes.is_integer = node.is_integer;
    return {sizes, node.offsets.front()};
  }
};

}  // namespace burro::nn
