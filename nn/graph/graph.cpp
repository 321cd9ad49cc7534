#include "nn/graph/graph.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <utility>

#include "nn/graph/layer_type.h"
#include "support/errors.h"

namespace burro::nn {
namespace {

// Spellings enter results, so the standard fixes this text, and no library's taste.
std::string amount_text(float amount) {
  std::array<char, 32> text{};
  return {text.data(), std::to_chars(text.data(), text.data() + text.size(), amount).ptr};
}

void require_window_to_fit(const Layer& layer, Shape sample) {
  const auto least = [](std::uint32_t window, std::uint32_t padding) {
    return window > 2 * padding ? window - 2 * padding : 1;
  };
  const Extent needed{least(layer.window.height, layer.padding.height), least(layer.window.width, layer.padding.width)};
  const Shape& input = layer.input;
  if (input.height >= needed.height && input.width >= needed.width) return;
  throw InputError{fmt::format("needs an input of at least {0}x{1}x{2}, but gets {0}x{3}x{4}{5}", input.channels,
                               needed.height, needed.width, input.height, input.width,
                               sample.pixels() == 1 ? kFlatDataHint : "")};
}

[[noreturn]] void refuse_output(const Layer& layer, std::string_view cause, std::uint64_t limit) {
  throw InputError{fmt::format("turns {} into {}; {} {}", layer.input.text(), layer.output.text(), cause, limit)};
}

}  // namespace

double TensorSpec::size() const {
  double count = 1;
  for (const std::uint64_t length : shape) count *= static_cast<double>(length);
  return count;
}

std::uint64_t parameter_count(const Layer& layer) {
  double count = 0;
  for (const TensorSpec& tensor : tensors_of(layer)) count += tensor.is_running_statistic ? 0 : tensor.size();
  return static_cast<std::uint64_t>(count);
}

std::string layer_text(const Layer& layer) {
  const LayerTraits& traits = layer.type->traits;
  std::vector<std::string> options;
  if (layer.amount != traits.amount.preset)
    options.push_back(fmt::format("{}={}", traits.amount.key, amount_text(layer.amount)));
  for (const LayerOption& option : layer.type->options()) {
    if (option.text != nullptr && !option.text(layer).empty()) options.push_back(option.text(layer));
  }
  std::sort(options.begin(), options.end());
  return fmt::format("{}{}{}{}", traits.has_outputs ? std::to_string(layer.outputs) : "", traits.word,
                     layer.type->size_text(layer),
                     options.empty() ? "" : fmt::format("{{{}}}", fmt::join(options, ",")));
}

ValueId Graph::append(Layer layer, std::vector<ValueId> inputs) {
  const auto is_alike = [&](const Layer& other) { return other.type == layer.type; };
  layer.name =
      fmt::format("{}{}", layer.type->traits.stem, std::count_if(layers_.begin(), layers_.end(), is_alike) + 1);
  layer.inputs = inputs.empty() ? std::vector{layers_.size()} : std::move(inputs);
  layers_.push_back(std::move(layer));
  return layers_.size();
}

void Graph::bypass(const std::function<bool(const Layer&)>& is_unwanted) {
  std::vector<ValueId> renumbered{0};
  for (Layer& layer : std::exchange(layers_, {})) {
    for (ValueId& value : layer.inputs) value = renumbered.at(value);
    if (!is_unwanted(layer)) layers_.push_back(layer);
    renumbered.push_back(is_unwanted(layer) ? layer.inputs.front() : layers_.size());
  }
}

void Graph::infer_output(Layer& layer) const {
  std::vector<Shape> inputs;
  for (const ValueId value : layer.inputs) {
    if (const DataType given = value == 0 ? input_type() : DataType::kFloat; given != layer.type->traits.takes) {
      throw InputError{given == DataType::kToken ? "gets the tokens themselves; put it after an embedding"
                                                 : "takes the tokens themselves, so it must come first"};
    }
    inputs.push_back(shape_of(value));
  }
  layer.input = inputs.front();
  require_window_to_fit(layer, input());
  layer.output = layer.type->output_shape(layer, inputs);
  if (layer.output.height > kMaxSide || layer.output.width > kMaxSide)
    refuse_output(layer, "a side is at most", kMaxSide);
  if (layer.output.size() > kMaxSampleSize) refuse_output(layer, "the values of a sample are at most", kMaxSampleSize);
}

DataType Graph::input_type() const {
  const auto takes_tokens = [](const Layer& layer) {
    return layer.type->traits.takes == DataType::kToken && layer.inputs.front() == 0;
  };
  return std::any_of(layers_.begin(), layers_.end(), takes_tokens) ? DataType::kToken : DataType::kFloat;
}

bool Graph::keeps_positions() const {
  std::vector<bool> keeps{true};  // by value
  for (const Layer& layer : layers_) {
    const bool gets_many =
        std::any_of(layer.inputs.begin(), layer.inputs.end(), [&](ValueId value) { return keeps[value]; });
    keeps.push_back(layer.type->traits.enlarges || (gets_many && !layer.type->traits.gives_one_position));
  }
  return keeps.back();
}

std::size_t Graph::users_of(ValueId value) const {
  std::size_t users = 0;
  for (const Layer& layer : layers_) users += std::count(layer.inputs.begin(), layer.inputs.end(), value);
  return users;
}

void Graph::infer_types(Shape input) {
  input_ = input;
  double values = 0;
  std::vector<bool> follows_tensors{false};  // by value
  for (std::size_t i = 0; i < layers_.size(); ++i) {
    Layer& layer = layers_[i];
    const bool follows =
        std::any_of(layer.inputs.begin(), layer.inputs.end(), [&](ValueId value) { return follows_tensors.at(value); });
    try {
      if (follows && !layer.type->traits.has_backward)
        throw InputError{"is an input layer: it must come before every layer that learns"};
      infer_output(layer);
      for (const TensorSpec& tensor : tensors_of(layer)) values += tensor.size();
      if (values > kMaxParameters) {
        refuse_output(layer, fmt::format("that makes {:.0f} parameters, and the limit is", values), kMaxParameters);
      }
    } catch (const InputError& error) {
      throw InputError{label(i) + ", " + error.what()};
    }
    follows_tensors.push_back(follows || !tensors_of(layer).empty());
  }
}

std::uint64_t Graph::parameter_count() const {
  std::uint64_t count = 0;
  for (const Layer& layer : layers_) count += nn::parameter_count(layer);
  return count;
}

std::string Graph::label(std::size_t layer) const {
  return fmt::format("layer {}, {} ({})", layer + 1, layers_.at(layer).name, layer_text(layers_.at(layer)));
}

}  // namespace burro::nn
