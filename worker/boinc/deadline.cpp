#include "worker/boinc/deadline.h"

#include <fmt/core.h>

#include <algorithm>

#include "support/text.h"

namespace burro::boinc {

DeadlineWatch::DeadlineWatch(double first_fraction, Seconds earlier_time)
    : earlier_time_{earlier_time}, window_fraction_{first_fraction} {}

void DeadlineWatch::note_progress(double fraction, Seconds work_time, Seconds time_left) {
  using namespace std::chrono_literals;
  constexpr Seconds kWindow = 20s;
  constexpr Seconds kLeastMeasured = 2min;
  if (work_time - window_start_ < kWindow) return;
  // The best window forgets compiling and a passing load. The whole task's mean remembers the days before a game began.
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

}  // namespace burro::boinc
