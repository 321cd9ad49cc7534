#include "workunits/train/weights/layer_patterns.h"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "nn/graph/layer_type.h"
#include "support/choices.h"
#include "support/errors.h"
#include "support/text.h"

namespace burro {
namespace {

std::vector<std::string_view> layers_with_tensors(const nn::Graph& net) {
  std::vector<std::string_view> names;
  for (const nn::Layer& layer : net.layers()) {
    if (nn::has_tensors(layer)) names.emplace_back(layer.name);
  }
  return names;
}

std::vector<std::string_view> layers_that_fit(const std::string& pattern, const nn::Graph& net) {
  std::vector<std::string_view> names = layers_with_tensors(net);
  const auto place_of = [&](const std::string& name) { return std::ranges::find(names, layer_named(name, net)); };
  if (const std::size_t dots = pattern.find(".."); dots != std::string::npos) {
    if (dots + 2 < pattern.size()) names.erase(place_of(pattern.substr(dots + 2)) + 1, names.end());
    if (dots > 0) names.erase(names.begin(), place_of(pattern.substr(0, dots)));
  } else if (const std::size_t star = pattern.find('*'); star != std::string::npos) {
    std::erase_if(names, [&](std::string_view name) {
      return !name.starts_with(pattern.substr(0, star)) || !name.substr(star).ends_with(pattern.substr(star + 1));
    });
  } else {
    return {*place_of(pattern)};
  }
  if (names.empty()) throw InputError{fmt::format("{} fits no layer with tensors", excerpt(pattern))};
  return names;
}

}  // namespace

std::string layer_named(const std::string& name, const nn::Graph& net) {
  const std::vector<std::string_view> known = layers_with_tensors(net);
  std::string plain = lower_case(trimmed(name));
  if (std::ranges::find(known, plain) != known.end()) return plain;
  throw InputError{fmt::format("the net has no layer {} with tensors{}", excerpt(plain),
                               known.empty() ? "" : "; " + suggestion(plain, known))};
}

std::set<std::string> layers_named(const Json* patterns, const nn::Graph& net) {
  if (patterns == nullptr) return {};
  std::set<std::string> layers;
  for (bool is_first = true; const Json& entry : patterns->is_array() ? *patterns : Json::array({*patterns})) {
    if (!entry.is_string()) throw InputError{R"(expected names of layers, as in ["conv1", "bn*"])"};
    const std::string pattern = lower_case(trimmed(entry.get<std::string>()));
    const bool takes_out = pattern.starts_with('!');
    if (std::exchange(is_first, false) && takes_out) {
      for (const std::string_view name : layers_with_tensors(net)) layers.emplace(name);
    }
    for (const std::string_view name : layers_that_fit(trimmed(pattern.substr(takes_out ? 1 : 0)), net)) {
      layers.erase(std::string{name});
      if (!takes_out) layers.emplace(name);
    }
  }
  return layers;
}

}  // namespace burro
