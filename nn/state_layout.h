// Where each number of a training run lies in one array of floats, the state. It is the same on every device.
//
//   trained tensors | running statistics | frozen tensors | first moments | second moments
//
// The first three are the model. Gradients lie in an array of their own, at the offsets of the first two.
#pragma once

#include <set>

#include "nn/graph/layer_type.h"
#include "nn/optimizer.h"

namespace burro::nn {

enum class Initialization : std::uint8_t { kPyTorch, kXavier, kHe, kFile };

struct StateLayout {
  std::vector<std::vector<uint>> offsets;  // by layer, and then in the order of its tensors
  std::vector<bool> is_trained;            // by layer: it has tensors, and is not frozen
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
};

// Where a tensor's element, numbered as in PyTorch, lies from the tensor's offset. Weights go from
// [filter][channel][y][x] to [y][x][channel][filter], with the filters padded to whole vectors.
inline uint place_in(const TensorSpec& tensor, uint element) {
  if (tensor.shape.size() == 1) return element;
  const auto channels = static_cast<uint>(tensor.shape[1]);
  const auto area = static_cast<uint>(tensor.shape.size() == 4 ? tensor.shape[2] * tensor.shape[3] : 1);
  const uint within = element % (channels * area);
  const uint tap = within % area * channels + within / area;
  return tap * round_up(static_cast<uint>(tensor.shape[0]), kWidestVector) + element / (channels * area);
}

// The values, in PyTorch's order, of the layer's tensor `number`. `stream` is the layer's. Not for kFile.
std::vector<float> initial_values(const TensorSpec& tensor, Initialization initialization, RandomStream stream,
                                  uint number);

}  // namespace burro::nn
