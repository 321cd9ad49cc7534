// A stored model as an ONNX file that computes what `burro predict` does, in fp32. docs/export.md lists its inputs and
// outputs.
#pragma once

#include "workunits/train/stored_model.h"

namespace burro::exporting {

// With `columns`, each is an input of its own. Throws an InputError if the model is too large.
std::string onnx_bytes(const StoredModel& model, const std::optional<TableColumns>& columns);

}  // namespace burro::exporting
