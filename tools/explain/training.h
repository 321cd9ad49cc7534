#pragma once

#include "nn/graph/graph.h"
#include "tools/explain/explanation.h"

namespace burro::train {

Section layers_of(const nn::Graph& net);

}  // namespace burro::train
