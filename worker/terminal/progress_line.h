// Progress in words, with the rate and the time left.
#pragma once

#include <deque>
#include <string>

#include "worker/run/job.h"

namespace burro {

class ProgressLine {
 public:
  // `now` counts from any fixed moment.
  void update(const Progress& progress, Seconds now);

  // " 42.0%  8.25e11 numbers/s  3 min 05 s left". A note takes the place of the rate.
  [[nodiscard]] std::string plain() const;

  // The same behind a bar, in fewer than `columns` characters.
  [[nodiscard]] std::string with_bar(int columns) const;

 private:
  struct Sample {
    Seconds time;
    double done;
  };

  [[nodiscard]] std::string with_note(const std::string& note) const;

  Progress progress_;
  int widest_ = 0;             // of all plain lines so far, so that the bar does not jitter
  std::deque<Sample> recent_;  // the rate is that of the last seconds, so that it forgets the start and any pause
};

}  // namespace burro
