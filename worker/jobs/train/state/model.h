// Converts between the state and tensors as PyTorch shapes them.
#pragma once

#include <map>
#include <span>
#include <string>

#include "nn/parameters/state_layout.h"
#include "workunits/train/train_unit.h"

namespace burro::train {

// Each of these spreads a large net over the processor's cores.

// Writes the model as the unit's `init` gives it into an array of zeros.
void write_initial_model(const TrainUnit& unit, const nn::StateLayout& layout, std::span<float> model);
// Likewise from a file that has all the tensors.
void write_model(const ModelFile& file, const nn::StateLayout& layout, std::span<float> model);

std::map<std::string, Tensor> tensors_in(std::span<const float> model, const nn::StateLayout& layout);

}  // namespace burro::train
