#pragma once

#include "workunits/train/stored_model.h"

namespace burro::inspect {

// Returns the source of a PyTorch module that loads the model's tensors and computes what `burro predict` does. With
// the columns of its table, it can encode one too.
std::string torch_module(const StoredModel& model, const std::optional<TableColumns>& columns = {});

}  // namespace burro::inspect
