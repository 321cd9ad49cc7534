#pragma once

#include "worker/estimates/training.h"
#include "worker/jobs/train/state/setup.h"
#include "worker/run/unit.h"

namespace burro::train {

const Kind& kind();

std::unique_ptr<Unit> unit_of(TrainUnit unit);
// Of a unit of this kind.
const TrainingSetup& setup_of(const Unit& unit);

}  // namespace burro::train
