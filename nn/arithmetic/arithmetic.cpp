#include "nn/arithmetic/arithmetic.h"

#include <array>

#include "nn/graph/layer_type.h"

namespace burro::nn {
namespace {

using enum ElementType;

// The choices of one version: the operands of each kind of product, and how values are stored.
struct ArithmeticRow {
  ElementType first;      // of a convolution with no product or embedding before it
  ElementType last;       // of a dense layer or convolution with no product after it
  ElementType wide_last;  // of such a convolution with many filters, as a language model ends with
  ElementType inner;
  ElementType stored;
};

constexpr std::array<ArithmeticRow, kNewestArithmetic> kVersions{
    {{kF32, kF32, kF32, kF32, kF32}, {kF32, kF32, kF32, kI8x4, kF32}, {kI8x4, kF32, kI8x4, kI8x4, kBF16}}};
constexpr uint kManyFilters = 256;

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
    const bool is_dense = layer.type->traits.gives_one_position;
    const ElementType last = !is_dense && layer.outputs >= kManyFilters ? row.wide_last : row.last;
    types[i] = places[i].is_last ? last : places[i].is_first && !is_dense ? row.first : row.inner;
  }
  return types;
}

ElementType stored_type(Arithmetic arithmetic) { return row_of(arithmetic).stored; }

ElementType optimizer_operands(Arithmetic arithmetic) { return row_of(arithmetic).inner; }

}  // namespace burro::nn
