// Estimates of what a training unit takes, for BOINC, for credit and for the length of a leg.
#pragma once

#include "worker/run/unit.h"
#include "workunits/train/train_unit.h"

namespace burro::train {

struct Cost {
  double flops = 0;
  double core_seconds = 0;
  double h100_seconds = 0;  // roughly
};

struct CostEstimate {
  Cost step;
  Cost tests;  // on the held-out and the test samples, at an epoch's end

  void set_time_in(Needs& needs, double steps, double epoch_ends) const;
};

// These two throw an InputError if no device could run the unit.
CostEstimate estimate_cost(const TrainUnit& unit);
Needs needs_of(const TrainUnit& unit);

// Whether it is a long run in arithmetic 1, of which tensor cores would save most.
bool gains_much_from_bytes(const TrainUnit& unit);

}  // namespace burro::train
