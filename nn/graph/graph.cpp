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

void require_window_to_fit(const Layer& layer, Shape sample) {
  const auto least = [](std::uint32_t reach, std::uint32_t padding) { return reach > padding ? reach - padding : 1; };
  const Extent needed{least(layer.reach().height, 2 * layer.padding.height),
                      least(layer.reach().width, 2 * layer.padding.width + layer.causal_padding())};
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

// Spellings enter results, so the standard fixes this text, and no library's taste.
std::string amount_text(float amount) {
  std::array<char, 32> text{};
  return {text.data(), std::to_chars(text.data(), text.data() + text.size(), amount).ptr};
}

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

std::vector<ProductPlace> product_places(const Graph& net) {
  const std::vector<Layer>& layers = net.layers();
  const auto multiplies = [&](std::size_t i) { return layers[i].type->multiply_adds(layers[i]) != 0; };
  std::vector<bool> feeds_product(layers.size() + 1);  // by value
  for (std::size_t i = layers.size(); i-- > 0;) {
    for (const ValueId value : layers[i].inputs)
      feeds_product[value] = feeds_product[value] || multiplies(i) || feeds_product[i + 1];
  }
  std::vector<bool> is_learned{net.input_type() == DataType::kToken};  // by value
  std::vector<ProductPlace> places;
  for (std::size_t i = 0; i < layers.size(); ++i) {
    const bool takes_learned = std::ranges::any_of(layers[i].inputs, [&](ValueId value) { return is_learned[value]; });
    is_learned.push_back(takes_learned || multiplies(i));
    const bool has_outputs = layers[i].type->traits.has_outputs;
    places.push_back({has_outputs && !takes_learned, has_outputs && !feeds_product[i + 1]});
  }
  return places;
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
  layer.name = fmt::format("{}{}", layer.type->traits.stem, std::ranges::count(layers_, layer.type, &Layer::type) + 1);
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
  if (!layer.type->traits.enlarges) require_window_to_fit(layer, input());
  layer.output = layer.type->output_shape(layer, inputs);
  if (layer.output.height > kMaxSide || layer.output.width > kMaxSide)
    refuse_output(layer, "a side is at most", kMaxSide);
  const std::uint64_t most = &layer == &layers_.back() && ends_in_logits() ? kMaxLogits : kMaxSampleSize;
  if (layer.output.size() > most) refuse_output(layer, "the values of a sample are at most", most);
}

bool Graph::ends_in_logits() const {
  const Layer& last = layers_.back();
  return last.type->traits.has_outputs && last.window == Extent{} && last.padding == Extent{0, 0} && last.groups == 1;
}

std::size_t Graph::owner_of_tensors(std::size_t layer) const {
  if (!layers_.at(layer).is_tied) return layer;
  const auto is_embedding = [](const Layer& other) { return other.type->traits.takes == DataType::kToken; };
  return std::ranges::find_if(layers_, is_embedding) - layers_.begin();
}

void Graph::check_tie(std::size_t layer) const {
  const std::size_t owner = owner_of_tensors(layer);
  if (owner > layer) throw InputError{"is tied, so the net must begin with an embedding"};
  if (std::ranges::any_of(std::span{layers_}.first(layer), &Layer::is_tied))
    throw InputError{"is tied, but so is an earlier layer; only one may be"};
  const Layer& table = layers_[owner];
  const Layer& tied = layers_[layer];
  if (tied.outputs == table.tokens && tied.input.channels == table.outputs) return;
  throw InputError{fmt::format("is tied to {}, so it must turn {} channels into {}, but it turns {} into {}",
                               table.name, table.outputs, table.tokens, tied.input.channels, tied.outputs)};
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
    const bool gets_many = std::ranges::any_of(layer.inputs, [&](ValueId value) { return keeps[value]; });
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
    const bool follows = std::ranges::any_of(layer.inputs, [&](ValueId value) { return follows_tensors.at(value); });
    try {
      if (follows && !layer.type->traits.has_backward)
        throw InputError{"is an input layer: it must come before every layer that learns"};
      infer_output(layer);
      if (layer.is_tied) check_tie(i);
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
