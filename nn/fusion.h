// The rules that merge neighbouring layers of a graph into one kernel. A layer only says what its kernels can take on.
#pragma once

#include <vector>

#include "nn/graph/graph.h"

namespace burro::nn {

// What becomes of one layer.
struct Fusion {
  bool is_absorbed = false;  // it is a rectifier that the layer before it applies, and has no ops of its own
  float slope = 1;           // of the rectifier that this layer applies; 1 if none
  bool is_gated = false;     // the user of its output undoes that rectifier in the gradient
  float gate_slope = 1;      // of the rectifier before this layer, if this layer undoes it
};

// Gives one Fusion for each layer.
std::vector<Fusion> fuse(const Graph& net);

}  // namespace burro::nn
