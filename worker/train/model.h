// Between the state and tensors as PyTorch shapes them.
#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "worker/train/state_layout.h"

namespace burro::train {

// Writes the model as the unit's `init` gives it into an array of zeros.
void write_initial_model(const TrainUnit& unit, const StateLayout& layout, std::span<float> model);

std::map<std::string, Tensor> tensors_in(std::span<const float> model, const Net& net, const StateLayout& layout);

}  // namespace burro::train
