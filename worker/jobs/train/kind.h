#pragma once

#include "worker/jobs/train/efforts.h"
#include "worker/jobs/train/setup.h"
#include "worker/run/unit.h"

namespace burro::train {

const Kind& kind();

std::unique_ptr<Unit> unit_of(TrainUnit unit);
// Of a unit of this kind.
const TrainingSetup& setup_of(const Unit& unit);

}  // namespace burro::train
