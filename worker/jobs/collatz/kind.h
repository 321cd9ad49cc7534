#pragma once

#include "worker/jobs/collatz/search_unit.h"

namespace burro::collatz {

const Kind& kind();

// Of the goals that search an interval.
double flops_per_start(Goal goal, const BigInt& start);
double core_seconds_per_start(Goal goal, const BigInt& start);

Needs needs_of(const CollatzUnit& unit);
Needs needs_of(const VerifyUnit& unit);

}  // namespace burro::collatz
