// Where each number of a training run lies in one array of floats, the state. It is the same on every device.
//
//   trained tensors | running statistics | frozen tensors | first moments | second moments
//
// The first three are the model. Gradients lie in an array of their own, at the offsets of the first two.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "kernels/nn/convolution.h"
#include "workunits/train/train_unit.h"

namespace burro::train {

using nn::uint;

enum TensorRole : std::uint8_t { kWeight, kBias, kRunningMean, kRunningVariance };

struct StateLayout {
  std::vector<std::array<uint, 4>> offsets;  // by layer, and then by role
  uint trained = 0;
  uint updated = 0;  // the end of the running statistics
  uint model_size = 0;
  uint first_moments = 0;
  uint second_moments = 0;
  uint size = 0;

  // Throws an InputError if no checkpoint could hold it.
  explicit StateLayout(const TrainUnit& unit);

  // Where the element with this number in PyTorch's order lies.
  [[nodiscard]] uint place_of(const Net& net, std::size_t layer, std::size_t role, uint element) const;
};

uint size_of(const TensorSpec& spec);
bool is_product(const Layer& layer);
bool is_trained(const TrainUnit& unit, const Layer& layer);

// Of a dense or a convolutional layer.
nn::Convolution convolution_of(const Layer& layer, uint columns);

}  // namespace burro::train
