// The device's time, by kernel.
#pragma once

#include <algorithm>
#include <cstdint>
#include <deque>
#include <string>
#include <utility>
#include <vector>

#include "kernels/opencl/api.h"
#include "support/log.h"

namespace burro::opencl {

class Profile {
 public:
  // The event for a launch that is about to be queued.
  cl::Event* event_for(const std::string& name) {
    constexpr std::size_t kManyEvents = 1024;
    if (pending_.size() >= kManyEvents) count_finished();
    const std::size_t index = std::ranges::find(entries_, name, &Entry::name) - entries_.begin();
    if (index == entries_.size()) entries_.push_back({.name = name});
    return &pending_.emplace_back(index, cl::Event{}).second;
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
  }

 private:
  struct Entry {
    std::string name;
    std::uint64_t launches = 0;
    double nanoseconds = 0;
    double longest = 0;
  };

  void count_finished() {
    for (; !pending_.empty() && has_finished(pending_.front().second); pending_.pop_front()) {
      const auto& [index, launch] = pending_.front();
      const auto nanoseconds = static_cast<double>(launch.getProfilingInfo<CL_PROFILING_COMMAND_END>() -
                                                   launch.getProfilingInfo<CL_PROFILING_COMMAND_START>());
      Entry& entry = entries_[index];
      ++entry.launches;
      entry.nanoseconds += nanoseconds;
      entry.longest = std::max(entry.longest, nanoseconds);
    }
  }

  std::vector<Entry> entries_;
  std::deque<std::pair<std::size_t, cl::Event>> pending_;
};

}  // namespace burro::opencl
