// Where each number of a training run lies in one array of floats, the state. It is the same on every device.
//
//   trained tensors | running statistics | frozen tensors | first moments | second moments
//
// The first three are the model. Gradients lie in an array of their own, at the offsets of the first two.
// The second moments leave out the matrices of Muon.
#pragma once

#include <set>

#include "nn/graph/layer_type.h"
#include "nn/parameters/optimizer.h"

namespace burro::nn {

enum class Initialization : std::uint8_t { kPyTorch, kXavier, kHe, kFile };

struct StateLayout {
  std::vector<Parameter> parameters;  // by layer. Their tensors name no buffer.
  uint trained = 0;
  uint updated = 0;  // the end of the running statistics
  uint model_size = 0;
  uint first_moments = 0;
  uint second_moments = 0;
  uint size = 0;
  uint kept_size = 0;  // of the copies of the model that are kept beside the state

  // `frozen` holds names of layers. Throws an InputError if the state and those copies would pass `most_bytes`.
  StateLayout(const Graph& net, const std::set<std::string>& frozen, const Optimizer& optimizer,
              std::uint64_t most_bytes, uint kept_models = 1);

  [[nodiscard]] std::span<const Parameter> of_layer(std::size_t layer) const;
};

// Gives each value by its number in PyTorch's order. Not for kFile.
std::function<float(uint)> initial_values(const Parameter& parameter, Initialization initialization,
                                          std::uint64_t seed);

}  // namespace burro::nn
