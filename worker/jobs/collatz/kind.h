#pragma once

#include "worker/run/unit.h"
#include "workunits/collatz_unit.h"

namespace burro::collatz {

const Kind& kind();

double flops_per_start(CollatzUnit::Goal goal, const BigInt& start);
double core_seconds_per_start(CollatzUnit::Goal goal, const BigInt& start);
Needs needs_of(const CollatzUnit& unit);

}  // namespace burro::collatz
