// Weights mean something only for data that is prepared as theirs was.
#pragma once

#include "workunits/train/parse/start.h"
#include "workunits/train/stored_model.h"

namespace burro {

// Gives the unit the statistics of the model that it starts from. Throws an InputError if its scales, classes or
// columns are not that model's. `typed` is the unit's object.
void fit_to_start(const Json& typed, const Start& start, const ModelMetadata& earlier, TrainUnit& unit);

// Refuses a table whose inputs or targets are not those of the run that the unit starts from.
void require_same_columns(const TableColumns& earlier, const std::string& start, const TrainUnit& unit);

}  // namespace burro
