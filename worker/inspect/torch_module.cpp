#include "worker/inspect/torch_module.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

namespace burro::inspect {
namespace {

// A layer is a member that is called, or an expression of x, or nothing outside training.
struct TorchLayer {
  std::string member;
  std::string expression;
};

std::string pair_of(Extent extent) { return fmt::format("({}, {})", extent.height, extent.width); }

TorchLayer torch_layer(const Layer& layer) {
  const Shape& in = layer.input;
  const char* bias = layer.has_bias ? "True" : "False";
  const std::string window = fmt::format("{}, stride={}", pair_of(layer.window), pair_of(layer.stride));
  switch (layer.type) {
    case LayerType::kDense:
      return {fmt::format("nn.Linear({}, {}, bias={})", in.size(), layer.outputs, bias),
              fmt::format("self.{}(x.flatten(1))[:, :, None, None]", layer.name)};
    case LayerType::kConv:
      return {fmt::format("nn.Conv2d({}, {}, {}, padding={}, bias={})", in.channels, layer.outputs, window,
                          pair_of(layer.padding), bias)};
    case LayerType::kMaxPool:
      return {fmt::format("nn.MaxPool2d({})", window)};
    case LayerType::kAveragePool:
      return {fmt::format("nn.AvgPool2d({})", window)};
    case LayerType::kGlobalMaxPool:
      return {"nn.AdaptiveMaxPool2d(1)"};
    case LayerType::kGlobalAveragePool:
      return {"nn.AdaptiveAvgPool2d(1)"};
    case LayerType::kRelu:
      return {"nn.ReLU()"};
    case LayerType::kLeakyRelu:
      return {fmt::format("nn.LeakyReLU({})", layer.amount)};
    case LayerType::kPrelu:
      return {fmt::format("nn.PReLU({})", in.channels)};
    case LayerType::kElu:
      return {"nn.ELU()"};
    case LayerType::kSigmoid:
      return {"nn.Sigmoid()"};
    case LayerType::kTanh:
      return {"nn.Tanh()"};
    case LayerType::kScaledTanh:
      return {.expression = "1.7159 * torch.tanh(0.66667 * x)"};
    case LayerType::kBatchNorm:
      return {fmt::format("nn.BatchNorm2d({})", in.channels)};
    case LayerType::kDropout:
      return {fmt::format("nn.Dropout({})", layer.amount)};
    case LayerType::kCrop:
      return {.expression = fmt::format("x.narrow(2, {}, {}).narrow(3, {}, {})", (in.height - layer.window.height) / 2,
                                        layer.window.height, (in.width - layer.window.width) / 2, layer.window.width)};
    case LayerType::kSpectrum:
      return {.expression = fmt::format("torch.fft.rfft(x, dim={}).abs().square()", in.pixels() == 1 ? 1 : 3)};
    case LayerType::kShift:
    case LayerType::kFlip:
    case LayerType::kNoise:
      break;
  }
  return {};
}

}  // namespace

std::string torch_module(const StoredModel& model) {
  const Shape input = model.input();
  std::string members;
  std::string steps = fmt::format("        x = x.reshape(-1, {}, {}, {})\n", input.channels, input.height, input.width);
  if (model.input_scale) steps += fmt::format("        x = x * {}\n", *model.input_scale);
  if (!model.input_means.empty()) {
    for (const auto& [name, values] : {std::pair{"means", &model.input_means}, {"factors", &model.input_factors}}) {
      members += fmt::format(
          "        {0} = torch.tensor([{1}], dtype=torch.float32)\n"
          "        self.register_buffer(\"{0}\", {0}.reshape(-1, 1, 1), persistent=False)\n",
          name, fmt::join(*values, ", "));
    }
    steps += "        x = (x - self.means) * self.factors\n";
  }
  for (const Layer& layer : model.net) {
    const auto [member, expression] = torch_layer(layer);
    if (!member.empty()) members += fmt::format("        self.{} = {}\n", layer.name, member);
    steps +=
        member.empty() && expression.empty()
            ? fmt::format("        # {} acts only in Burro's training\n", layer.name)
            : fmt::format("        x = {}\n", expression.empty() ? fmt::format("self.{}(x)", layer.name) : expression);
  }
  if (model.target_scale && !model.classifies()) steps += fmt::format("        x = x / {}\n", *model.target_scale);
  // JSON's strings are Python's too, so a class's name stays text.
  return fmt::format(R"(import torch
from safetensors.torch import load_file
from torch import nn
{}

class Net(nn.Module):
    """Takes floats{}, with the channels first.{}"""

    def __init__(self) -> None:
        super().__init__()
{}
    def forward(self, x: torch.Tensor) -> torch.Tensor:
{}        return {}


def load(path: str = "model.safetensors") -> Net:
    net = Net()
    net.load_state_dict(load_file(path))
    return net.eval()
)",
                     model.class_names.empty() ? "" : "\nCLASSES = " + Json(model.class_names).dump() + "\n",
                     model.was_trained_on_bytes ? " from 0 to 1 (bytes / 255)" : "",
                     model.classifies() ? " Gives logits." : "", members, steps,
                     model.classifies() || model.output().pixels() == 1 ? "x.flatten(1)" : "x");
}

}  // namespace burro::inspect
