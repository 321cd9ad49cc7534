#pragma once

#include "nn/arithmetic/arithmetic.h"
#include "nn/graph/graph.h"
#include "tools/explain/explanation.h"

namespace burro::train {

Section layers_of(const nn::Graph& net);
// Their names, or null.
Json layers_in_8_bits(const nn::Graph& net, nn::Arithmetic arithmetic);

}  // namespace burro::train
