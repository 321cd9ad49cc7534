#include "tools/inspect/torch_module.h"

#include <fmt/args.h>
#include <fmt/format.h>

#include <nlohmann/json.hpp>

namespace burro::inspect {
namespace {

// Appends each layer's module to `members`, and its line of forward() to `steps`.
void write_layers(const nn::Graph& net, std::string& members, std::string& steps) {
  // A value is called x, unless a layer other than the next one needs it.
  std::vector<std::string> names(net.layers().size() + 1, "x");
  for (nn::ValueId previous = 0; const nn::Layer& layer : net.layers()) {
    for (const nn::ValueId value : layer.inputs) {
      if (value != previous) names[value] = fmt::format("x{}", value);
    }
    ++previous;
  }
  if (names.front() != "x") steps += "        x0 = x\n";
  for (nn::ValueId output = 1; const nn::Layer& layer : net.layers()) {
    auto [module, expression] = layer.type->torch_text(layer);
    if (!module.empty()) members += fmt::format("        self.{} = {}\n", layer.name, module);
    if (expression.empty()) expression = module.empty() ? "{0}" : "self." + layer.name + "({0})";
    fmt::dynamic_format_arg_store<fmt::format_context> inputs;
    for (const nn::ValueId value : layer.inputs) inputs.push_back(names[value]);
    const std::string line = names[output++] + " = " + fmt::vformat(expression, inputs);
    steps += fmt::format("        {}\n", line != "x = x" ? line : "# " + layer.name + " acts only in Burro's training");
  }
}

// It has the shape of `burro predict`'s array.
const char* torch_output(const StoredModel& model) {
  if (model.labels_positions) return model.output().height == 1 ? "x.flatten(2)" : "x";
  return model.classifies() || model.output().pixels() == 1 ? "x.flatten(1)" : "x";
}

}  // namespace

std::string torch_module(const StoredModel& model) {
  const Shape input = model.input();
  std::string members;
  std::string steps = fmt::format("        x = x.reshape(-1, {}, {}, {})\n", input.channels, input.height, input.width);
  if (model.input_scale) steps += fmt::format("        x = x * {}\n", *model.input_scale);
  const auto add_constants = [&](const std::string& prefix, const Standardization& standardization) {
    for (const auto& [name, values] :
         {std::pair{"means", &standardization.means}, {"factors", &standardization.factors}}) {
      members += fmt::format(
          "        {0} = torch.tensor([{1}], dtype=torch.float32)\n"
          "        self.register_buffer(\"{0}\", {0}.reshape(-1, 1, 1), persistent=False)\n",
          prefix + name, fmt::join(*values, ", "));
    }
  };
  if (!model.inputs.means.empty()) {
    add_constants("", model.inputs);
    steps += "        x = (x - self.means) * self.factors\n";
  }
  write_layers(model.net, members, steps);
  if (!model.targets.means.empty()) {
    add_constants("target_", model.targets);
    steps += "        x = x.reshape(len(x), -1, 1, 1) / self.target_factors + self.target_means\n";
  }
  if (model.target_scale && !model.classifies()) steps += fmt::format("        x = x / {}\n", *model.target_scale);
  // JSON's strings are Python's too, so a class's name stays text.
  return fmt::format(R"(import torch
from safetensors.torch import load_file
from torch import nn
{}

class Net(nn.Module):
    """Takes {}.{}"""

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
                     model.takes_tokens()         ? "tokens"
                     : model.was_trained_on_bytes ? "floats from 0 to 1 (bytes / 255), with the channels first"
                                                  : "floats, with the channels first",
                     model.classifies() || model.gives_logits() ? " Gives logits." : "", members, steps,
                     torch_output(model));
}

}  // namespace burro::inspect
