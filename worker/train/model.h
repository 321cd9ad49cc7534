// Between the state and tensors as PyTorch shapes them.
#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "worker/train/state_layout.h"

namespace burro::train {

// The model as the unit's `init` gives it, and moments of 0.
std::vector<float> initial_state(const TrainUnit& unit, const StateLayout& layout);

std::map<std::string, Tensor> tensors_in(std::span<const float> model, const Net& net, const StateLayout& layout);

}  // namespace burro::train
