#include "nn/arithmetic/arithmetic.h"

#include <array>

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

const ArithmeticRow& row_of(Arithmetic arithmetic) { return kVersions.at(static_cast<std::size_t>(arithmetic) - 1); }

}  // namespace

std::vector<ElementType> operand_types(const Graph& net, Arithmetic arithmetic) {
  const ArithmeticRow& row = row_of(arithmetic);
  const std::vector<ProductPlace> places = product_places(net);
  std::vector<ElementType> types(places.size(), ElementType::kF32);
  for (std::size_t i = 0; i < places.size(); ++i) {
    const Layer& layer = net.layers()[i];
    // In bytes, a wide filter's scale is that of a whole sample, and through it later inputs would reach an output.
    if (layer.type->products(layer, kNarrowestVector).empty() || layer.causal_padding() != 0) continue;
    const bool is_first = places[i].is_first && !layer.type->traits.gives_one_position;
    types[i] = is_first ? row.first : places[i].is_last ? row.last : row.inner;
  }
  return types;
}

ElementType optimizer_operands(Arithmetic arithmetic) { return row_of(arithmetic).inner; }

}  // namespace burro::nn
