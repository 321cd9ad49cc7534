// Defaults that follow from the net and the data, where a fixed one would spoil the model.
//
// Each function changes the unit as an ordinary key would, and adds to its notes. Where only the unit's author can know
// what is meant, it throws an UnsoundUnitError that names the key. `typed` is the unit's object.
#pragma once

#include "workunits/train/train_unit.h"

namespace burro {

// Whether the unit's "data" has this key, in either spelling of "standardize".
bool data_says(const Json& typed, std::string key);

// A loss on probabilities applies a sigmoid itself. The net needs no shapes.
void correct_last_activation(TrainUnit& unit);
// Batch norm finds no variance in one value. In rounds, each of the `workers` has batches of its own.
void correct_last_batch(const Json& typed, std::uint32_t workers, TrainUnit& unit);
// A net starts with weights for inputs near 1, and with outputs near 0.
void correct_sizes_of_values(const Json& typed, TrainUnit& unit);

}  // namespace burro
