// Whether a task can still meet its deadline. Every doubt counts for carrying on, because giving up loses its work.
#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>

#include "support/clock.h"
#include "support/text.h"

namespace burro::boinc {

struct DeadlineError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

class DeadlineWatch {
 public:
  // `earlier_time` is what the task's earlier starts took to get it to `first_fraction`.
  DeadlineWatch(double first_fraction, Seconds earlier_time)
      : earlier_time_{earlier_time}, window_fraction_{first_fraction} {}

  // `work_time` counts from this start, and leaves out pauses. `time_left` is until the deadline, and may be negative.
  // Throws a DeadlineError that gives both times if there is no hope.
  void note_progress(double fraction, Seconds work_time, Seconds time_left) {
    using namespace std::chrono_literals;
    constexpr Seconds kWindow = 20s;
    constexpr Seconds kLeastMeasured = 2min;
    if (work_time - window_start_ < kWindow) return;
    // The best window forgets compiling and a passing load. The whole task's mean remembers the days before a game
    // began.
    best_rate_ = std::max({best_rate_, (fraction - window_fraction_) / (work_time - window_start_).count(),
                           fraction / (earlier_time_ + work_time).count()});
    window_fraction_ = fraction;
    window_start_ = work_time;
    // A task that is half done is worth more than a new copy, even late. One that does nothing is the watchdog's.
    if (work_time < kLeastMeasured || fraction >= 0.5 || best_rate_ == 0) return;

    // The host is taken to run day and night from now on, and to become twice as fast.
    const Seconds needed{(1 - fraction) / best_rate_};
    if (needed <= 2 * std::max(time_left, Seconds{}) + 1h) return;
    throw DeadlineError{fmt::format(
        "at its best rate here the task needs {} more, and its deadline {}, so it gives the unit back to the project",
        format_duration(needed), time_left > Seconds{} ? "is in " + format_duration(time_left) : "has passed")};
  }

 private:
  Seconds earlier_time_;
  double window_fraction_;
  Seconds window_start_{};
  double best_rate_ = 0;  // of the fraction, by the second
};

}  // namespace burro::boinc
