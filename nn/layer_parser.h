#pragma once

#include "nn/graph/graph.h"

namespace burro::nn {

// Reads one layer of a netdef, in lower case. Gives no layer for "linear", and two for "32c5{relu}". Throws an
// InputError with the cause.
std::vector<Layer> parse_layer(std::string_view text);

// The join that this word names, or null.
const LayerType* join_called(std::string_view word);

}  // namespace burro::nn
