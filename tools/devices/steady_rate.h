#pragma once

#include "worker/run/job.h"

namespace burro {

struct SteadyRate {
  double per_second = 0;
  double cpu_share = 0;  // of one core, used by this process
};

// Warms the job up for half of `duration`, then takes the median of five stretches that together last about as long.
// A stretch is drawn out until it has done `least_work`, if that takes no more than some seconds.
SteadyRate measure_steady_rate(Job& job, Seconds duration, double least_work = 0);

}  // namespace burro
