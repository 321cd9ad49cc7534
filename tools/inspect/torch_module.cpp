#include "tools/inspect/torch_module.h"

#include <fmt/args.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "nn/graph/layer_type.h"
#include "tools/inspect/torch_encoding.h"

namespace burro::inspect {
namespace {

// Appends each layer's module to `members`, and its line of forward() to `body`.
void write_layers(const nn::Graph& net, std::string& members, std::string& body) {
  // A value is called x, unless a layer other than the next one needs it.
  std::vector<std::string> names(net.layers().size() + 1, "x");
  for (nn::ValueId previous = 0; const nn::Layer& layer : net.layers()) {
    for (const nn::ValueId value : layer.inputs) {
      if (value != previous) names[value] = fmt::format("x{}", value);
    }
    ++previous;
  }
  if (names.front() != "x") body += "        x0 = x\n";
  for (nn::ValueId output = 1; const nn::Layer& layer : net.layers()) {
    nn::TorchText text = layer.type->torch_text(layer);
    const std::string& module = text.module;
    std::string& expression = text.expression;
    if (!module.empty()) members += fmt::format("        self.{} = {}\n", layer.name, module);
    if (expression.empty()) expression = module.empty() ? "{0}" : "self." + layer.name + "({0})";
    fmt::dynamic_format_arg_store<fmt::format_context> inputs;
    for (const nn::ValueId value : layer.inputs) inputs.push_back(names[value]);
    const std::string line = names[output++] + " = " + fmt::vformat(expression, inputs);
    body += fmt::format("        {}\n", line != "x = x" ? line : "# " + layer.name + " acts only in Burro's training");
  }
}

// The sides of a sample that must be as in training: its channels, and perhaps its height and its width. A sequence may
// be shorter than the table of its positions.
std::vector<std::uint32_t> fixed_sides(const StoredModel& model) {
  const Shape input = model.input();
  const auto fixes_size = [](const nn::Layer& layer) {
    const nn::LayerTraits& traits = layer.type->traits;
    return (traits.fixes_size && (traits.gives_one_position || layer.input.height > 1)) ||
           (traits.moves_pixels && layer.window != Extent{});
  };
  if (model.inputs.means.size() > input.channels || std::ranges::any_of(model.net.layers(), fixes_size))
    return {input.channels, input.height, input.width};
  return input.height == 1 ? std::vector{input.channels, 1U} : std::vector{input.channels};
}

// Brings x to four dimensions. The first stays the batch's, so samples of another size never become more samples.
std::string shaping_lines(const StoredModel& model) {
  const auto [channels, height, width] = model.input();
  const std::string unflatten = fmt::format("x.reshape(x.shape[0], {}, {}, {})", channels, height, width);
  if (model.input().pixels() == 1) return fmt::format("        x = {}\n", unflatten);
  const std::vector<std::uint32_t> sides = fixed_sides(model);
  std::vector<std::string> names{"any", "any", "any"};
  std::ranges::transform(sides, names.begin(), [](std::uint32_t side) { return std::to_string(side); });
  return fmt::format(R"(        if x.dim() == 2:
            x = {}
        elif x.dim() == 3:
            x = x.unsqueeze({})
        if not torch.jit.is_tracing() and (x.dim() != 4 or list(x.shape[1:{}]) != [{}]):
            raise ValueError(f"the net takes (samples, {}), and not {{tuple(x.shape)}}")
)",
                     channels == 1 && height == 1 ? "x[:, None, None]" : unflatten, height == 1 ? 2 : 1,
                     sides.size() + 1, fmt::join(sides, ", "), fmt::join(names, ", "));
}

// The classes that the layers need, each once.
std::string definitions_for(const nn::Graph& net) {
  std::string all;
  for (const nn::Layer& layer : net.layers()) {
    const std::string_view definition = layer.type->torch_text(layer).definition;
    if (all.find(definition) == std::string::npos) all += fmt::format("{}\n\n", definition);
  }
  return all;
}

// It has the shape of `burro predict`'s array.
const char* torch_output(const StoredModel& model) {
  if (model.labels_positions) return model.output().height == 1 ? "x.flatten(2)" : "x";
  return model.classifies() || model.output().pixels() == 1 ? "x.flatten(1)" : "x";
}

}  // namespace

std::string torch_module(const StoredModel& model, const std::optional<TableColumns>& columns) {
  const Shape input = model.input();
  std::string members;
  std::string body = shaping_lines(model);
  if (model.input_scale) body += fmt::format("        x = x * {}\n", *model.input_scale);
  const auto add_constants = [&](const std::string& prefix, const Standardization& standardization, Shape shape) {
    for (const auto& [name, values] :
         {std::pair{"means", &standardization.means}, {"factors", &standardization.factors}}) {
      members += fmt::format(
          "        {0} = torch.tensor([{1}], dtype=torch.float32)\n"
          "        self.register_buffer(\"{0}\", {0}.reshape({2}, {3}, {4}), persistent=False)\n",
          prefix + name, fmt::join(*values, ", "), shape.channels, shape.height, shape.width);
    }
  };
  if (!model.inputs.means.empty()) {
    // A mean serves a channel, one of its rows, or one value.
    const auto each = static_cast<std::uint32_t>(model.inputs.means.size() / input.channels);
    add_constants("", model.inputs, each > input.height ? input : Shape{input.channels, each, 1});
    body += "        x = (x - self.means) * self.factors\n";
  }
  write_layers(model.net, members, body);
  if (!model.targets.means.empty()) {
    add_constants("target_", model.targets, {static_cast<std::uint32_t>(model.targets.means.size())});
    body += "        x = x.flatten(1)[:, :, None, None] / self.target_factors + self.target_means\n";
  }
  if (model.target_scale && !model.classifies()) body += fmt::format("        x = x / {}\n", *model.target_scale);
  std::vector<std::string> classes = model.class_names;
  for (const std::uint32_t value : model.masks.values) classes.push_back(mask_value_text(value));
  // JSON's strings are Python's too, so a class's name stays text.
  return fmt::format(R"({}import torch
from safetensors.torch import load_file
from torch import nn
{}

{}class Net(nn.Module):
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
{})",
                     columns ? kEncodingImports : "",
                     classes.empty() ? "" : "\nCLASSES = " + Json(classes).dump() + "\n", definitions_for(model.net),
                     columns                      ? "what encode() makes of a table"
                     : model.takes_tokens()       ? "tokens"
                     : model.was_trained_on_bytes ? "floats from 0 to 1 (bytes / 255), with the channels first"
                                                  : "floats, with the channels first",
                     model.classifies() || model.gives_logits() ? " Gives logits." : "", members, body,
                     torch_output(model), columns ? torch_encoding(*columns) : "");
}

}  // namespace burro::inspect
