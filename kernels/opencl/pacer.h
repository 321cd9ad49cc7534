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

  // A job calls these as it goes, and they time the device for record(). Time across a pause says nothing of it.
  void note_slice_begun();
  void note_slice_ended() { since_slice_.restart(); }
  void note_queue_empty() { since_finished_.restart(); }
  // In gentle mode it also sleeps.
  void note_finished(double work, bool ran_dry);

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
  Stopwatch since_slice_;
  Stopwatch since_finished_;
  bool was_paused_ = false;
};

}  // namespace burro
