// Which layers of a net multiply bytes.
#pragma once

#include <algorithm>
#include <vector>

#include "nn/graph/layer_type.h"

namespace burro::nn {

// By layer. In arithmetic 2 all products are of bytes, but for those of a grouped convolution, of a convolution with no
// product or embedding before it, and of a dense layer or convolution with no product after it.
inline std::vector<bool> integer_layers(const Graph& net, Arithmetic arithmetic) {
  const std::vector<Layer>& layers = net.layers();
  std::vector<bool> is_integer(layers.size());
  if (arithmetic == Arithmetic::kFloat32) return is_integer;
  const auto multiplies = [&](std::size_t i) { return layers[i].type->multiply_adds(layers[i]) != 0; };

  std::vector<bool> feeds_product(layers.size() + 1);  // by value
  for (std::size_t i = layers.size(); i-- > 0;) {
    for (const ValueId value : layers[i].inputs)
      feeds_product[value] = feeds_product[value] || multiplies(i) || feeds_product[i + 1];
  }
  std::vector<bool> is_learned{net.input_type() == DataType::kToken};  // by value
  for (std::size_t i = 0; i < layers.size(); ++i) {
    const LayerTraits& traits = layers[i].type->traits;
    const bool takes_learned = std::ranges::any_of(layers[i].inputs, [&](ValueId value) { return is_learned[value]; });
    is_learned.push_back(takes_learned || multiplies(i));
    const bool is_first_convolution = !takes_learned && !traits.gives_one_position;
    const bool stays_in_floats = traits.has_outputs && (is_first_convolution || !feeds_product[i + 1]);
    is_integer[i] = !stays_in_floats && !layers[i].type->products(layers[i], kNarrowestVector).empty();
  }
  return is_integer;
}

}  // namespace burro::nn
