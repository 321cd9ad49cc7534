#include "worker/boinc/pauses.h"

#include <algorithm>

namespace burro::boinc {
namespace {

constexpr Seconds kLongPause{5};
// Below half speed, the throttle lets a task work for a second, and then pauses it for up to 99.
constexpr Seconds kThrottledWork{3};
constexpr Seconds kLongestThrottledPause{120};

}  // namespace

void Pauses::note_working(Seconds now) {
  if (!paused_at_) return;
  last_pause_ = now - *paused_at_;
  resumed_at_ = now;
  paused_at_.reset();
}

void Pauses::note_paused(Seconds now) {
  if (paused_at_) return;
  paused_at_ = now;
  if (now - resumed_at_ > kThrottledWork) last_pause_ = {};
}

bool Pauses::is_long(Seconds now) const {
  return paused_at_ && now - *paused_at_ >= std::clamp(2 * last_pause_, kLongPause, kLongestThrottledPause);
}

}  // namespace burro::boinc
