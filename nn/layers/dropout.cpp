// `drop`: in training, drops a share of the values and scales the others up.
#include "nn/layers/list.h"

namespace burro::nn {
namespace {

Tensor add_drop(PassBuilder& pass, const Node& node, const Tensor& values) {
  const Layer& layer = node.layer;
  const Noise noise{.layout = batch_layout(values),
                    .drop_below = static_cast<uint>(layer.amount * 0x1p32),
                    .scale = static_cast<float>(1 / (1.0 - layer.amount)),
                    .stream = node.stream};
  return pass.add_map("drop", noise, {values}, layer.input, kWorkOfPhilox);
}

struct DropoutLayer final : LayerType {
  DropoutLayer() : LayerType{{.word = "drop", .alias = "dropout", .amount = {"p", 0.5F, kLargestBelowOne}}} {}

  [[nodiscard]] Layout layout(const Node& node) const override { return node.given_layout(); }

  Tensor forward(PassBuilder& pass, Node& node) const override {
    return pass.is_training ? add_drop(pass, node, node.inputs[0]) : node.inputs[0];
  }

  std::vector<Tensor> backward(PassBuilder& pass, const Node& node, const Backward& from) const override {
    return {add_drop(pass, node, from.gradient)};
  }

  [[nodiscard]] TorchText torch_text(const Layer& layer) const override {
    return {fmt::format("nn.Dropout({})", layer.amount)};
  }
};

}  // namespace

LayerTypes dropout_layers() { return one_of_each<DropoutLayer>(); }

}  // namespace burro::nn
