#include "tools/devices/steady_rate.h"

#include <algorithm>
#include <array>

#include "support/system.h"

namespace burro {
namespace {

// Ends just as some work is finished, so that no part of a launch is counted in time but not in work.
SteadyRate measure_stretch(Job& job, Seconds duration, double least_work) {
  constexpr Seconds kPatience{10};
  const Stopwatch stopwatch;
  const Seconds cpu_before = system::cpu_time();
  const double before = job.progress().done;
  job.advance(duration);
  for (const double done = job.progress().done; job.progress().done == done && !job.is_finished();) job.advance({});
  while (job.progress().done - before < least_work && stopwatch.elapsed() < kPatience && !job.is_finished())
    job.advance({});
  const Seconds time = stopwatch.elapsed();
  return {.per_second = (job.progress().done - before) / time.count(),
          .cpu_share = (system::cpu_time() - cpu_before) / time};
}

}  // namespace

SteadyRate measure_steady_rate(Job& job, Seconds duration, double least_work) {
  measure_stretch(job, {}, least_work);  // some drivers compile at the first launch
  measure_stretch(job, duration / 2, least_work);
  std::array<SteadyRate, 5> stretches;
  for (SteadyRate& stretch : stretches) stretch = measure_stretch(job, duration / stretches.size(), least_work);
  std::sort(stretches.begin(), stretches.end(),
            [](const SteadyRate& a, const SteadyRate& b) { return a.per_second < b.per_second; });
  return stretches[stretches.size() / 2];
}

}  // namespace burro
