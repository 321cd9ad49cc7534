// The versions of the rules in docs/arithmetic.md, and what each makes of a net's products.
#pragma once

#include <vector>

#include "kernels/nn/tensor.h"
#include "nn/graph/graph.h"

namespace burro::nn {

enum class Arithmetic : std::uint8_t { kFloat32 = 1, kInt8 = 2, kNarrow = 3 };
inline constexpr unsigned kNewestArithmetic = 3;

// By layer: the type to which its products round their operands. It is kF32 for a layer that has none.
std::vector<ElementType> operand_types(const Graph& net, Arithmetic arithmetic);
// Of the outputs of embeddings and of products of bytes. Attention on halves multiplies bytes too.
ElementType stored_type(Arithmetic arithmetic);
// Those of Muon's products.
ElementType optimizer_operands(Arithmetic arithmetic);

}  // namespace burro::nn
