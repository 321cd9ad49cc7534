// Finds nets that can see what they are to predict. Such a net learns only to copy, and scores well on any holdout.
#pragma once

#include "workunits/train/train_unit.h"

namespace burro {

// Whether the labels are the tokens that follow: in a text, or in arrays whose `y` is `x` moved on.
bool is_language_model(const TrainUnit& unit);

// Throws an UnsoundUnitError that names the layer or the column.
void refuse_leaks(const TrainUnit& unit);

}  // namespace burro
