#pragma once

#include "workunits/train/stored_model.h"

namespace burro::inspect {

// Python source of a module with the model's tensors under their names, which computes what `burro predict` does.
std::string torch_module(const StoredModel& model);

}  // namespace burro::inspect
