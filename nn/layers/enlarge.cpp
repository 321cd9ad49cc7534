// `up2`: nearest-neighbour enlarging. Each pixel becomes a block.
#include "nn/layers/list.h"
#include "nn/layers/shared_ops.h"

namespace burro::nn {
namespace {

struct EnlargeLayer final : LayerType {
  EnlargeLayer() : LayerType{{.word = "up", .stem = "upsample", .example = "up2", .enlarges = true}} {}

  void read_size(Scanner& scanner, Layer& layer) const override {
    layer.stride = scanner.extent("the factor", 1, kMaxWindow);
  }
  [[nodiscard]] std::string size_text(const Layer& layer) const override { return extent_text(layer.stride); }

  [[nodiscard]] Shape output_shape(const Layer& layer, const std::vector<Shape>& /*inputs*/) const override {
    return {layer.input.channels, layer.input.height * layer.stride.height, layer.input.width * layer.stride.width};
  }

  Tensor forward(PassBuilder& pass, Node& node) const override {
    return add_enlarging(pass, node.inputs[0], node.layer.output);
  }

  std::vector<Tensor> backward(PassBuilder& pass, const Node& node, const Backward& from) const override {
    return {add_block_sums(pass, from.gradient, node.layer.input)};
  }

  [[nodiscard]] TorchText torch_text(const Layer& layer) const override {
    return {fmt::format("nn.Upsample(scale_factor=({}, {}))", layer.stride.height, layer.stride.width)};
  }
};

}  // namespace

LayerTypes enlarge_layers() { return one_of_each<EnlargeLayer>(); }

}  // namespace burro::nn
