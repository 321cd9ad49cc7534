// The device's time, by kernel.
#pragma once

#include <algorithm>
#include <cstdint>
#include <deque>
#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "support/log.h"
#include "support/text.h"

namespace burro {

class Profile {
 public:
  // Gives a launch's nanoseconds, once it has finished.
  using Timer = std::function<std::optional<double>()>;

  void add_buffer(std::uint64_t bytes) { allocated_ += bytes; }

  void add_launch(const std::string& name, Timer timer) {
    constexpr std::size_t kManyEvents = 1024;
    if (pending_.size() >= kManyEvents) count_finished();
    const std::size_t index = std::ranges::find(entries_, name, &Entry::name) - entries_.begin();
    if (index == entries_.size()) entries_.push_back({.name = name});
    pending_.emplace_back(index, std::move(timer));
  }

  // In the order of their first launches. Call it once all launches have finished.
  void log() {
    count_finished();
    double total = 0;
    for (const Entry& entry : entries_) total += entry.nanoseconds;
    for (const Entry& entry : entries_) {
      log::info("Profile: {} took {:.1f} ms in {} launches, the longest {:.2f} ms: {:.1f}%", entry.name,
                entry.nanoseconds / 1e6, entry.launches, entry.longest / 1e6, 100 * entry.nanoseconds / total);
    }
    log::info("Profile: {} allocated", format_bytes(allocated_));
  }

 private:
  struct Entry {
    std::string name;
    std::uint64_t launches = 0;
    double nanoseconds = 0;
    double longest = 0;
  };

  void count_finished() {
    for (; !pending_.empty(); pending_.pop_front()) {
      const auto& [index, timer] = pending_.front();
      const std::optional<double> nanoseconds = timer();
      if (!nanoseconds) return;
      Entry& entry = entries_[index];
      ++entry.launches;
      entry.nanoseconds += *nanoseconds;
      entry.longest = std::max(entry.longest, *nanoseconds);
    }
  }

  std::vector<Entry> entries_;
  std::deque<std::pair<std::size_t, Timer>> pending_;
  std::uint64_t allocated_ = 0;
};

}  // namespace burro
