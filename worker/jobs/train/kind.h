#pragma once

#include "worker/jobs/train/setup.h"
#include "worker/run/unit.h"

namespace burro::train {

const Kind& kind();

struct Effort {
  double flops = 0;
  double core_seconds = 0;
  double h100_seconds = 0;  // roughly
};

struct Efforts {
  Effort step;
  Effort tests;  // on the held-out and the test samples, at an epoch's end

  void set_time_in(Needs& needs, double steps, double epoch_ends) const;
};

// These two throw an InputError if no device could run the unit.
Efforts efforts_of(const TrainUnit& unit);
Needs needs_of(const TrainUnit& unit);
std::unique_ptr<Unit> unit_of(TrainUnit unit);
// Of a unit of this kind.
const TrainingSetup& setup_of(const Unit& unit);

}  // namespace burro::train
