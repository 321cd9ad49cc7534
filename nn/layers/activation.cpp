// The functions of one value: `relu`, `relu6`, `lrelu`, `prelu`, `elu`, `gelu`, `silu`, `sigmoid`, `tanh` and
// `scaledtanh`.
#include "nn/layers/list.h"
#include "nn/layers/shared_ops.h"

namespace burro::nn {
namespace {

class ActivationLayer final : public LayerType {
 public:
  // `function` is the kernel's. In `torch`, {amount} is the layer's and {channels} its input's.
  ActivationLayer(std::string_view word, uint function, TorchText torch, AmountOption amount = {})
      : LayerType{{.word = word,
                   .stem = function == kRelu6 ? "hardtanh" : word,  // "relu61" would be the name of two layers
                   .amount = amount,
                   .is_activation = true}},
        function_{function},
        torch_{std::move(torch)} {}

  [[nodiscard]] std::vector<LayerOption> options() const override {
    if (function_ != kGelu) return {};
    return {flag_option("tanh", &Layer::uses_tanh)};
  }

  [[nodiscard]] std::vector<TensorSpec> tensors(const Layer& layer) const override {
    if (function_ != kLearnedRectifier) return {};
    return {{layer.name + ".weight", {layer.input.channels}, 0.25F}};
  }

  [[nodiscard]] Layout layout(const Node& node) const override {
    return function_ == kLearnedRectifier ? Layout::kSamplesLast : node.given_layout();
  }

  Tensor forward(PassBuilder& pass, Node& node) const override {
    return pass.add_map("activate", arguments(pass, node), {pass.state, node.inputs[0]}, node.layer.input, lane_work());
  }

  std::vector<Tensor> backward(PassBuilder& pass, const Node& node, const Backward& from) const override {
    const Shape& shape = node.layer.input;
    if (node.is_trained) {
      const Tensor sums = add_channel_sums(pass, kSlopeSums, node.inputs[0], from.gradient);
      pass.add("slope_gradients", arguments(pass, node), {sums}, {pass.gradients}, shape.channels, kChannelLanes);
    }
    if (!from.needs_input_gradient) return {};
    const bool sees_input = function_ == kLearnedRectifier || function_ == kGelu || function_ == kSilu;
    const Tensor seen = sees_input ? node.inputs[0] : node.output;
    return {pass.add_map("activate_backward", arguments(pass, node), {pass.state, seen, kNoTensor, from.gradient},
                         shape, lane_work())};
  }

  [[nodiscard]] TorchText torch_text(const Layer& layer) const override {
    if (layer.uses_tanh) return {R"(nn.GELU("tanh"))"};
    return {fmt::format(fmt::runtime(torch_.module), fmt::arg("amount", layer.amount),
                        fmt::arg("channels", layer.input.channels)),
            torch_.expression};
  }

 private:
  [[nodiscard]] uint lane_work() const { return function_ == kGelu || function_ == kSilu ? 4 : 1; }

  [[nodiscard]] Activation arguments(const PassBuilder& pass, const Node& node) const {
    return {.function = node.layer.uses_tanh ? uint{kTanhGelu} : function_,
            .slope = node.layer.amount,
            .slopes = node.parameters.empty() ? 0 : node.offset(0),
            .channel_length = divisor(pass.channel_length(node.layer.input))};
  }

  uint function_;
  TorchText torch_;
};

}  // namespace

LayerTypes activation_layers() {
  static const ActivationLayer relu{"relu", kRectifier, {"nn.ReLU()"}};
  static const ActivationLayer capped{"relu6", kRelu6, {"nn.ReLU6()"}};
  static const ActivationLayer leaky{"lrelu", kRectifier, {"nn.LeakyReLU({amount})"}, {"slope", 0.01F, 1}};
  static const ActivationLayer learned{"prelu", kLearnedRectifier, {"nn.PReLU({channels})"}};
  static const ActivationLayer elu{"elu", kElu, {"nn.ELU()"}};
  static const ActivationLayer gelu{"gelu", kGelu, {"nn.GELU()"}};
  static const ActivationLayer silu{"silu", kSilu, {"nn.SiLU()"}};
  static const ActivationLayer sigmoid{"sigmoid", kSigmoid, {"nn.Sigmoid()"}};
  static const ActivationLayer tanh{"tanh", kTanh, {"nn.Tanh()"}};
  static const ActivationLayer scaled{"scaledtanh", kScaledTanh, {.expression = "1.7159 * torch.tanh(0.66667 * {0})"}};
  return {&relu, &capped, &leaky, &learned, &elu, &gelu, &silu, &sigmoid, &tanh, &scaled};
}

}  // namespace burro::nn
