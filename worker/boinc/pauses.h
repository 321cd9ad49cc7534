// Tells the pauses that deserve a checkpoint from those of BOINC's CPU throttle, which come every few seconds.
#pragma once

#include <optional>

#include "support/clock.h"

namespace burro::boinc {

// Each `now` counts from any fixed moment.
class Pauses {
 public:
  void note_working(Seconds now);
  void note_paused(Seconds now);

  // Whether the pause under way has lasted so long that the work should not wait in memory for its end.
  [[nodiscard]] bool is_long(Seconds now) const;

 private:
  std::optional<Seconds> paused_at_;
  Seconds resumed_at_{};
  Seconds last_pause_{};  // 0 unless the work since then was as brief as the throttle makes it
};

}  // namespace burro::boinc
