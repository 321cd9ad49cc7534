#pragma once

#include "worker/run/unit.h"
#include "workunits/train/train_unit.h"

namespace burro::train {

// Throws an InputError if no device could run the unit.
Needs needs_of(const TrainUnit& unit);

}  // namespace burro::train
