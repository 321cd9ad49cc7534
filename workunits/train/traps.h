// Settings that a unit may have, but with which a split, a batch or the loss cannot do its job.
#pragma once

#include "workunits/train/train_unit.h"

namespace burro {

// Returns a warning for each, which names the key that avoids it. The unit needs its data and its shapes.
std::vector<std::string> traps_in(const TrainUnit& unit);

}  // namespace burro
