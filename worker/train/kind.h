#pragma once

#include "worker/kind.h"
#include "workunits/train/train_unit.h"

namespace burro::train {

Kind kind();

std::unique_ptr<Unit> unit_of(TrainUnit unit);

}  // namespace burro::train
