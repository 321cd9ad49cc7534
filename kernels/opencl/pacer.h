// Sizes launches by measured time, and says how long the host may sleep. Work is counted in any unit the job likes.
#pragma once

#include "kernels/opencl/target.h"
#include "support/clock.h"

namespace burro {

class Pacer {
 public:
  explicit Pacer(const Target& target);

  // The device finished `work` in `time`. If it `ran_dry`, it may have finished long before we looked.
  void record(double work, Seconds time, bool ran_dry);

  // How much work fills one launch; 0 before the first measurement.
  [[nodiscard]] double launch_size() const;

  // Whether to queue another launch behind `queued` work, so that the device does not run dry.
  [[nodiscard]] bool wants_more(double queued) const;

  // How long to sleep before asking whether any of the `queued` work has finished.
  Seconds next_nap(double queued);

  // How long to leave the device idle after it was busy for `time`.
  [[nodiscard]] Seconds rest_after(Seconds time) const;

 private:
  Seconds launch_time_;
  bool gentle_;
  // Sums in which older measurements fade.
  double work_ = 0;
  Seconds time_{};
  double patience_;  // the next nap, as a share of the time that the queued work should take
};

}  // namespace burro
