// `noise`: adds Gaussian noise in training, and also when a denoiser is tested.
#include "nn/layers/list.h"

namespace burro::nn {
namespace {

struct NoiseLayer final : LayerType {
  NoiseLayer() : LayerType{{.word = "noise", .amount = {"sigma", 0.1F, kLargestSetting}, .augments = true}} {}

  [[nodiscard]] bool takes_halves(const Layer& /*layer*/) const override { return false; }

  Tensor forward(PassBuilder& pass, Node& node) const override {
    if (!pass.adds_noise) return node.inputs[0];
    const Layer& layer = node.layer;
    const Noise noise{.layout = batch_layout(node.inputs[0]), .scale = layer.amount, .stream = node.stream};
    return pass.add_map("add_noise", noise, {node.inputs[0]}, layer.input, kWorkOfPhilox);
  }

  std::vector<Tensor> backward(PassBuilder& /*pass*/, const Node& /*node*/, const Backward& from) const override {
    return {from.gradient};
  }
};

}  // namespace

LayerTypes noise_layers() { return one_of_each<NoiseLayer>(); }

}  // namespace burro::nn
