// The language of nets, which docs/nets.md describes.
#pragma once

#include "nn/graph/graph.h"

namespace burro::nn {

// Throws an InputError that names the layer at fault. The graph has no types yet.
Graph parse_netdef(std::string_view netdef);

// One spelling for each net: repeats written out, activations as layers, res() where it fits, no option at its default.
std::string canonical_netdef(const Graph& net);

}  // namespace burro::nn
