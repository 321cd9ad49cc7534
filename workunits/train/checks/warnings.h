// Settings with which a unit does what it says, though that may surprise its author.
#pragma once

#include "workunits/train/train_unit.h"

namespace burro {

// The unit needs its data and its shapes.
std::vector<std::string> warnings_about(const TrainUnit& unit);

}  // namespace burro
