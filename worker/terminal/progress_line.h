// Progress in words, with the rate and the time left.
#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <deque>
#include <string>

#include "support/text.h"
#include "worker/run/job.h"

namespace burro {

class ProgressLine {
 public:
  // `now` counts from any fixed moment.
  void update(const Progress& progress, Seconds now) {
    constexpr Seconds kMemory{5};
    progress_ = progress;
    recent_.push_back({now, progress.done});
    while (recent_.size() > 2 && now - recent_.front().time > kMemory) recent_.pop_front();
    widest_ = std::max(widest_, static_cast<int>(plain().size()));
  }

  // " 42.0%  8.25e11 numbers/s  3 min 05 s left". A note takes the place of the rate.
  [[nodiscard]] std::string plain() const { return with_note(progress_.note); }

  // The same behind a bar, in fewer than `columns` characters.
  [[nodiscard]] std::string with_bar(int columns) const {
    constexpr int kNarrowestBar = 5;
    constexpr int kWidestBar = 40;
    constexpr int kLeastRoom = 50;
    constexpr int kFrame = 4;  // the brackets, a space, and the last column
    const int width = std::min(columns - std::max(widest_ + kFrame, kLeastRoom), kWidestBar);
    if (width >= kNarrowestBar) {
      const std::string filled(static_cast<std::size_t>(width * progress_.fraction()), '#');
      return fmt::format("[{:.<{}}] {}", filled, width, plain());
    }
    // The time left matters more than the note's last clauses.
    std::string note = progress_.note;
    while (std::ssize(with_note(note)) >= columns && note.find(',') != std::string::npos) note.erase(note.rfind(','));
    return with_note(note).substr(0, std::max(columns - 1, 0));
  }

 private:
  struct Sample {
    Seconds time;
    double done;
  };

  [[nodiscard]] std::string with_note(const std::string& note) const {
    // Rounded down: 100% means finished.
    std::string line = fmt::format("{:5.1f}%", std::floor(1000 * progress_.fraction()) / 10);
    if (recent_.empty() || recent_.back().done == recent_.front().done) return line;
    const double rate =
        (recent_.back().done - recent_.front().done) / (recent_.back().time - recent_.front().time).count();
    const std::string news = note.empty() ? fmt::format("{} {}/s", format_magnitude(rate), progress_.noun) : note;
    return fmt::format("{}  {}  {} left", line, news,
                       format_duration(Seconds{(progress_.total - progress_.done) / rate}));
  }

  Progress progress_;
  int widest_ = 0;             // of all plain lines so far, so that the bar does not jitter
  std::deque<Sample> recent_;  // the rate is that of the last seconds, so that it forgets the start and any pause
};

}  // namespace burro
