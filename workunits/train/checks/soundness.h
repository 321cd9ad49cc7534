// Refuses a unit that would run, but whose model could not be what its author meant.
#pragma once

#include "workunits/train/train_unit.h"

namespace burro {

// Throws an UnsoundUnitError that names the key. `typed` is the unit's object, and `workers` is 0 outside rounds.
void refuse_unsound(const Json& typed, std::uint32_t workers, const TrainUnit& unit);

}  // namespace burro
