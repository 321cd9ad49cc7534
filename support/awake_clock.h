// The time for which a process has been able to work.
//
// The steady clock may run on while the machine sleeps, and always does while the process is frozen. No system tells of
// all such gaps, so they are known by their length.
#pragma once

#include <algorithm>

#include "support/clock.h"

namespace burro {

// The part that counts of a lap that should take a fraction of a second.
inline Seconds awake_part_of(Seconds lap) { return std::min(lap, Seconds{5}); }

// It must be read at least every few seconds.
class AwakeClock {
 public:
  Seconds elapsed() {
    total_ += awake_part_of(lap_.elapsed());
    lap_.restart();
    return total_;
  }

 private:
  Stopwatch lap_;
  Seconds total_{};
};

}  // namespace burro
