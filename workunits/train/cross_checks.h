// What a unit's parts must have in common. Each check throws an InputError.
#pragma once

#include "workunits/train/train_unit.h"

namespace burro {

// A padded filter or a shift fits a single pixel too, but then the data's `shape` was forgotten.
void check_images_are_not_flat(const nn::Graph& net, Shape sample);

// These need the net's shapes.
void check_output_suits_loss(const TrainUnit& unit);
void check_batch_size(const TrainUnit& unit);

// Returns exactly the tensors of `net`, without metadata. Refuses a tensor that is missing, misshapen or left over.
ModelFile tensors_for(const nn::Graph& net, ModelFile file);

}  // namespace burro
