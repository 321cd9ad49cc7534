#pragma once

#include "worker/job.h"

namespace burro {

struct SteadyRate {
  double per_second = 0;
  double cpu_share = 0;  // of one core, used by this process
};

// Warms the job up for half of `duration`, then takes the median of five stretches that together last about as long.
SteadyRate measure_steady_rate(Job& job, Seconds duration);

}  // namespace burro
