// The layers that a unit names in "freeze", "fresh" and "match". Only layers with tensors count.
#pragma once

#include <set>

#include "nn/graph/graph.h"
#include "workunits/json.h"

namespace burro {

// Returns the net's own spelling. Both functions throw an InputError for what fits no layer.
std::string layer_named(const std::string& name, const nn::Graph& net);

// Reads a pattern or a list of them, which may be null: conv1, conv*, the stretch conv1..bn4, or any of those after !
// to take its layers out again.
std::set<std::string> layers_named(const Json* patterns, const nn::Graph& net);

}  // namespace burro
