#include <fmt/format.h>

#include <array>
#include <charconv>

#include "workunits/train/layer_text.h"
#include "workunits/train/layer_words.h"

namespace burro {
namespace {

std::string extent_text(Extent extent) {
  return extent.height == extent.width ? std::to_string(extent.height)
                                       : fmt::format("{}x{}", extent.height, extent.width);
}

// Spellings enter results, so the standard fixes this text, and no library's taste.
std::string amount_text(float amount) {
  std::array<char, 32> text{};
  return {text.data(), std::to_chars(text.data(), text.data() + text.size(), amount).ptr};
}

bool is_padded(const Layer& layer) { return layer.type == LayerType::kConv && layer.padding != Extent{0, 0}; }

std::string text_before_options(const Layer& layer) {
  std::string word{word_of(layer.type).word};
  switch (layer.type) {
    case LayerType::kDense:
      return std::to_string(layer.outputs) + word;
    case LayerType::kConv:
      return std::to_string(layer.outputs) + word + extent_text(layer.window) +
             (is_padded(layer) && layer.padding == half_of(layer.window) ? "z" : "");
    case LayerType::kMaxPool:
    case LayerType::kAveragePool:
    case LayerType::kCrop:
      return word + extent_text(layer.window);
    case LayerType::kShift:
      return word + extent_text(layer.padding);
    default:
      return word;
  }
}

// In alphabetical order.
std::vector<std::string> options_of(const Layer& layer) {
  std::vector<std::string> options;
  const AmountOption& amount = word_of(layer.type).amount;
  if (layer.amount != amount.preset) options.push_back(fmt::format("{}={}", amount.key, amount_text(layer.amount)));
  if (layer.outputs != 0 && !layer.has_bias) options.emplace_back("nobias");
  if (is_padded(layer) && layer.padding != half_of(layer.window))
    options.push_back("pad=" + extent_text(layer.padding));
  if (layer.stride != (is_pool(layer.type) ? layer.window : Extent{})) {
    options.push_back("stride=" + extent_text(layer.stride));
  }
  return options;
}

}  // namespace

std::string layer_text(const Layer& layer) {
  const std::vector<std::string> options = options_of(layer);
  return text_before_options(layer) + (options.empty() ? "" : fmt::format("{{{}}}", fmt::join(options, ",")));
}

std::string layer_label(const Net& net, std::size_t index) {
  return fmt::format("layer {}, {} ({})", index + 1, net.at(index).name, layer_text(net.at(index)));
}

}  // namespace burro
