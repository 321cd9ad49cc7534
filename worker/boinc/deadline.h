// Whether a task can still meet its deadline. Every doubt counts for carrying on, because giving up loses its work.
#pragma once

#include <stdexcept>

#include "support/clock.h"

namespace burro::boinc {

struct DeadlineError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

class DeadlineWatch {
 public:
  // `earlier_time` is what the task's earlier starts took to get it to `first_fraction`.
  DeadlineWatch(double first_fraction, Seconds earlier_time);

  // `work_time` counts from this start, and leaves out pauses. `time_left` is until the deadline, and may be negative.
  // Throws a DeadlineError that gives both times if there is no hope.
  void note_progress(double fraction, Seconds work_time, Seconds time_left);

 private:
  Seconds earlier_time_;
  double window_fraction_;
  Seconds window_start_{};
  double best_rate_ = 0;  // of the fraction, by the second
};

}  // namespace burro::boinc
