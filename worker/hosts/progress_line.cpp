#include "worker/hosts/progress_line.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "support/text.h"

namespace burro {

void ProgressLine::update(const Progress& progress, Seconds now) {
  constexpr Seconds kMemory{5};
  progress_ = progress;
  recent_.push_back({now, progress.done});
  while (recent_.size() > 2 && now - recent_.front().time > kMemory) recent_.pop_front();
}

std::string ProgressLine::plain() const {
  // Rounded down: 100% means finished.
  std::string line = fmt::format("{:5.1f}%", std::floor(1000 * progress_.fraction()) / 10);
  if (recent_.empty() || recent_.back().done == recent_.front().done) return line;
  const double rate =
      (recent_.back().done - recent_.front().done) / (recent_.back().time - recent_.front().time).count();
  const std::string news =
      progress_.note.empty() ? fmt::format("{} {}/s", format_magnitude(rate), progress_.noun) : progress_.note;
  return fmt::format("{}  {}  {} left", line, news,
                     format_duration(Seconds{(progress_.total - progress_.done) / rate}));
}

std::string ProgressLine::with_bar(int columns) const {
  constexpr int kWidestBar = 40;
  const int room_for_words = progress_.note.empty() ? 50 : 72;
  const int width = std::min(columns - room_for_words, kWidestBar);
  std::string line = plain();
  if (width > 0) {
    const std::string filled(static_cast<std::size_t>(width * progress_.fraction()), '#');
    line = fmt::format("[{:.<{}}] {}", filled, width, line);
  }
  return line.substr(0, std::max(columns - 1, 0));
}

}  // namespace burro
