// The rules that merge neighbouring layers of a graph into one kernel. A layer only says what its kernels can take on.
#pragma once

#include <optional>
#include <vector>

#include "nn/graph/graph.h"
#include "nn/graph/layer_type.h"

namespace burro::nn {

// For each layer: the layer that gives its only input, if nothing else uses that value. Only along such an edge can two
// layers be merged, since any other user would need the value, or add to its gradient, as it is.
inline std::vector<std::optional<std::size_t>> sole_producers(const Graph& net) {
  std::vector<std::optional<std::size_t>> producers;
  for (const Layer& layer : net.layers()) {
    const ValueId value = layer.inputs.front();
    producers.push_back(layer.inputs.size() == 1 && value != 0 && net.users_of(value) == 1 ? std::optional{value - 1}
                                                                                           : std::nullopt);
  }
  return producers;
}

// What becomes of one layer.
struct Fusion {
  bool is_absorbed = false;  // it is a rectifier that the layer before it applies, and has no ops of its own
  float slope = 1;           // of the rectifier that this layer applies; 1 if none
  bool is_gated = false;     // the user of its output undoes that rectifier in the gradient
  float relu_slope = 1;      // of the rectifier before this layer, if this layer undoes it
};

// Gives one Fusion for each layer.
inline std::vector<Fusion> fuse(const Graph& net) {
  const std::vector<Layer>& layers = net.layers();
  const std::vector<std::optional<std::size_t>> producers = sole_producers(net);
  std::vector<Fusion> fusions(layers.size());
  for (std::size_t i = 0; i < layers.size(); ++i) {
    if (!producers[i]) continue;
    const std::size_t before = *producers[i];
    // Forward: a layer applies the rectifier that follows it.
    if (const auto slope = layers[i].type->rectifier_slope(layers[i]);
        slope && layers[before].type->traits.fuses_rectifier) {
      fusions[i].is_absorbed = true;
      fusions[before].slope = *slope;
    }
    // Backward: the layer after such a rectifier applies its gradient.
    if (layers[i].type->traits.fuses_gate && fusions[before].is_absorbed) {
      Fusion& applier = fusions[*producers[before]];
      applier.is_gated = true;
      fusions[i].relu_slope = applier.slope;
    }
  }
  return fusions;
}

}  // namespace burro::nn
