// Every type of layer. Messages list them in this order.
#pragma once

#include <tuple>
#include <vector>

#include "nn/graph/layer_type.h"

namespace burro::nn {

using LayerTypes = std::vector<const LayerType*>;

// One lasting object of each of these classes.
template <typename... Classes>
LayerTypes one_of_each() {
  static const std::tuple<Classes...> objects;
  return {&std::get<Classes>(objects)...};
}

// Each is defined in the file of its name.
LayerTypes dense_layers(), convolution_layers(), transposed_layers(), pool_layers(), activation_layers(),
    batch_norm_layers(), slice_norm_layers(), dropout_layers(), move_layers(), noise_layers(), spectrum_layers(),
    fft_convolution_layers(), join_layers(), enlarge_layers(), embedding_layers(), attention_layers();

inline const LayerTypes& layer_types() {
  static const LayerTypes all = [] {
    LayerTypes types;
    for (const LayerTypes& more :
         {dense_layers(), convolution_layers(), transposed_layers(), pool_layers(), activation_layers(),
          batch_norm_layers(), slice_norm_layers(), dropout_layers(), move_layers(), noise_layers(), spectrum_layers(),
          fft_convolution_layers(), join_layers(), enlarge_layers(), embedding_layers(), attention_layers()}) {
      types.insert(types.end(), more.begin(), more.end());
    }
    return types;
  }();
  return all;
}

}  // namespace burro::nn
