// A net: a chain of layers, and the shapes between them.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "workunits/data/shape.h"

namespace burro {

enum class LayerType : std::uint8_t {
  kDense,
  kConv,
  kMaxPool,
  kAveragePool,
  kGlobalMaxPool,
  kGlobalAveragePool,
  kRelu,
  kLeakyRelu,
  kPrelu,
  kElu,
  kSigmoid,
  kTanh,
  kScaledTanh,
  kBatchNorm,
  kDropout,
  kShift,
  kCrop,
  kFlip,
  kNoise,
  kSpectrum,
};

struct Extent {
  std::uint32_t height = 1;
  std::uint32_t width = 1;

  bool operator==(const Extent&) const = default;
};

struct Layer {
  LayerType type = LayerType::kRelu;
  std::string name;           // "conv2": counted per type, from 1
  std::uint32_t outputs = 0;  // units of a dense layer, or filters
  Extent window;              // of a filter, a pool or a crop; fit_shapes() sets a global pool's
  Extent stride;              // of a filter or a pool
  Extent padding{0, 0};       // on each side of a filter's input; the farthest shift
  bool has_bias = false;      // batch norm always has
  float amount = 0;           // a leaky slope, the share dropped, or the deviation of noise
  Shape input;                // these two are set by fit_shapes()
  Shape output;

  bool operator==(const Layer&) const = default;
};

// The values of one signal, for a spectrum: a line of an image, or all of a flat sample.
inline std::uint32_t signal_length(const Shape& input) { return input.pixels() == 1 ? input.channels : input.width; }

using Net = std::vector<Layer>;

// A tensor of a layer, as PyTorch names and shapes it.
struct TensorSpec {
  std::string name;  // "conv2.weight"
  std::vector<std::uint64_t> shape;
};

// Throws an InputError that names the layer at fault.
Net parse_netdef(std::string_view netdef);

// One spelling for each net: repeats written out, activations as layers, no option at its default.
std::string canonical_netdef(const Net& net);

// Throws an InputError that names the layer and both shapes.
void fit_shapes(Net& net, Shape input);

// In this order, as far as the layer has them: weight, bias, running_mean, running_var.
std::vector<TensorSpec> tensors_of(const Layer& layer);

}  // namespace burro
