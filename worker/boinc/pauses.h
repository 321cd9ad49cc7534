// Tells the pauses that deserve a checkpoint from those of BOINC's CPU throttle, which come every few seconds.
#pragma once

#include <algorithm>
#include <optional>

#include "support/clock.h"

namespace burro::boinc {

// Each `now` counts from any fixed moment.
class Pauses {
 public:
  void note_working(Seconds now) {
    if (!paused_at_) return;
    last_pause_ = now - *paused_at_;
    resumed_at_ = now;
    paused_at_.reset();
  }

  void note_paused(Seconds now) {
    if (paused_at_) return;
    paused_at_ = now;
    if (now - resumed_at_ > kThrottledWork) last_pause_ = {};
  }

  // Whether the pause under way has lasted so long that the work should not wait in memory for its end.
  [[nodiscard]] bool is_long(Seconds now) const {
    return paused_at_ && now - *paused_at_ >= std::clamp(2 * last_pause_, kLongPause, kLongestThrottledPause);
  }

 private:
  static constexpr Seconds kLongPause{5};
  // Below half speed, the throttle lets a task work for a second, and then pauses it for up to 99.
  static constexpr Seconds kThrottledWork{3};
  static constexpr Seconds kLongestThrottledPause{120};

  std::optional<Seconds> paused_at_;
  Seconds resumed_at_{};
  Seconds last_pause_{};  // 0 unless the work since then was as brief as the throttle makes it
};

}  // namespace burro::boinc
