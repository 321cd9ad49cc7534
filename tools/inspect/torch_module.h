#pragma once

#include "workunits/train/stored_model.h"

namespace burro::inspect {

// Returns the source of a PyTorch module that loads the model's tensors and computes what `burro predict` does.
std::string torch_module(const StoredModel& model);

}  // namespace burro::inspect
