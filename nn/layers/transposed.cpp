// `32ct2`: a transposed convolution, which spreads each pixel over a window. It is the input gradient of the
// convolution that leads from its output back to its input, so it has that one's three products and its weights. They
// stay in fp32.
#include "nn/arithmetic/lowering.h"
#include "nn/layers/list.h"
#include "nn/layers/shared_ops.h"
#include "nn/layers/window.h"

namespace burro::nn {
namespace {

Convolution way_back(const Layer& layer, uint columns) {
  Convolution sizes = convolution_of(layer, columns, layer.output, layer.input.channels);
  sizes.has_bias = false;  // the layer's bias is for its own output
  return sizes;
}

struct TransposedLayer final : LayerType {
  TransposedLayer()
      : LayerType{{.word = "ct", .stem = "convt", .example = "8ct2", .has_outputs = true, .enlarges = true}} {}

  void read_size(Scanner& scanner, Layer& layer) const override {
    layer.stride = layer.window = scanner.extent("the filter's size", 1, kMaxWindow);
  }
  [[nodiscard]] std::string size_text(const Layer& layer) const override { return extent_text(layer.window); }

  [[nodiscard]] std::vector<LayerOption> options() const override {
    return {tiling_stride_option(), half_pad_option(), no_bias_option()};
  }

  [[nodiscard]] Shape output_shape(const Layer& layer, const std::vector<Shape>& /*inputs*/) const override {
    const Shape shape{layer.outputs,
                      (layer.input.height - 1) * layer.stride.height + layer.window.height - 2 * layer.padding.height,
                      (layer.input.width - 1) * layer.stride.width + layer.window.width - 2 * layer.padding.width};
    if (shape.pixels() == 0) throw InputError{"has a pad that leaves nothing of its output"};
    return shape;
  }

  // PyTorch counts the fan-in by the second axis here too.
  [[nodiscard]] std::vector<TensorSpec> tensors(const Layer& layer) const override {
    const auto [height, width] = layer.window;
    const uint fan_in = layer.outputs * height * width;
    const uint fan_out = layer.input.channels * height * width;
    std::vector<TensorSpec> tensors{
        {layer.name + ".weight", {layer.input.channels, layer.outputs, height, width}, 0, fan_in, fan_out}};
    if (layer.has_bias) tensors.push_back({layer.name + ".bias", {layer.outputs}, 0, fan_in, fan_out});
    return tensors;
  }

  [[nodiscard]] std::uint64_t multiply_adds(const Layer& layer) const override {
    return layer.input.size() * way_back(layer, 0).taps();
  }

  [[nodiscard]] bool looks_ahead(const Layer& layer) const override { return layer.padding.width != 0; }

  [[nodiscard]] bool takes_halves(const Layer& /*layer*/) const override { return false; }

  Tensor forward(PassBuilder& pass, Node& node) const override {
    const Shape& shape = node.layer.output;
    const Tensor sums =
        add_product(pass, node, kInputGradient, weights_in(pass.state, node), node.inputs[0], pass.batch_of(shape));
    if (!node.layer.has_bias) return sums;
    const SplitKReduce with_bias{
        .parts = 1, .row_length = divisor(pass.channel_length(shape)), .epilogue = {kBiasAndRelu, node.offset(1), 1}};
    return pass.add_map("reduce_parts", with_bias, {sums, pass.state}, shape);
  }

  std::vector<Tensor> backward(PassBuilder& pass, const Node& node, const Backward& from) const override {
    if (node.is_trained)
      add_product(pass, node, kWeightGradient, from.gradient, node.inputs[0], weights_in(pass.gradients, node));
    if (node.is_trained && node.layer.has_bias) add_bias_gradients(pass, from.gradient, node.offset(1));
    if (!from.needs_input_gradient) return {};
    return {add_product(pass, node, kForward, weights_in(pass.state, node), from.gradient,
                        pass.batch_of(node.layer.input))};
  }

  [[nodiscard]] TorchText torch_text(const Layer& layer) const override {
    return {fmt::format("nn.ConvTranspose2d({}, {}, {}, padding=({}, {}), {})", layer.input.channels, layer.outputs,
                        torch_window(layer), layer.padding.height, layer.padding.width, torch_bias(layer))};
  }

 private:
  static Tensor weights_in(const Tensor& all, const Node& node) {
    return array_in(all.buffer, node.parameters.front().padded_size(), ElementType::kF32, node.offset(0));
  }

  static Tensor add_product(const PassBuilder& pass, const Node& node, uint direction, const Tensor& a, const Tensor& b,
                            const Tensor& c) {
    return node.lowering.add_product(way_back(node.layer, pass.columns).product(direction), {.a = a, .b = b, .c = c});
  }
};

}  // namespace

LayerTypes transposed_layers() { return one_of_each<TransposedLayer>(); }

}  // namespace burro::nn
