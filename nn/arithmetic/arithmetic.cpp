#include "nn/arithmetic/arithmetic.h"

#include <algorithm>

#include "nn/graph/layer_type.h"

namespace burro::nn {
namespace {

// The choices of one version: the operands of each kind of product.
struct ArithmeticRow {
  ElementType first;  // of a convolution with no product or embedding before it
  ElementType last;   // of a dense layer or convolution with no product after it
  ElementType inner;
};

constexpr std::array<ArithmeticRow, 2> kVersions{{{ElementType::kF32, ElementType::kF32, ElementType::kF32},
                                                  {ElementType::kF32, ElementType::kF32, ElementType::kI8x4}}};

}  // namespace

std::vector<ElementType> operand_types(const Graph& net, Arithmetic arithmetic) {
  const ArithmeticRow& row = kVersions.at(static_cast<std::size_t>(arithmetic) - 1);
  const std::vector<Layer>& layers = net.layers();
  std::vector<ElementType> types(layers.size(), ElementType::kF32);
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
    if (layers[i].type->products(layers[i], kNarrowestVector).empty()) continue;
    const bool is_first = traits.has_outputs && !takes_learned && !traits.gives_one_position;
    const bool is_last = traits.has_outputs && !feeds_product[i + 1];
    types[i] = is_first ? row.first : is_last ? row.last : row.inner;
  }
  return types;
}

}  // namespace burro::nn
