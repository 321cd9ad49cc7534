// `burro check --gradients`: how far a unit's arithmetic is from double precision, layer by layer.
#pragma once

#include "tools/explain/explanation.h"
#include "worker/jobs/train/state/setup.h"

namespace burro::reference {

// An error is the length of the difference over that of the exact values. Throws a MachineError if memory lacks.
Explanation check_gradients(const train::TrainingSetup& setup, const Target& target);

}  // namespace burro::reference
