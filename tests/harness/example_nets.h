#pragma once

#include "nn/graph/layer_type.h"

namespace burro::test {

// The netdef of a classifier around the type's example. It fits an image of 1x24x25.
inline std::string net_around(const nn::LayerType& type) {
  return (type.traits.has_backward ? "2c2z-" : "") + std::string{type.traits.example} + "-gap-3n";
}

}  // namespace burro::test
