// The device's time, by kernel.
#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <utility>
#include <vector>

#include "kernels/opencl/api.h"

namespace burro::opencl {

class Profile {
 public:
  // The event for a launch that is about to be queued.
  cl::Event* watch(const std::string& name);

  // In the order of their first launches. Call it once all launches have finished.
  void log();

 private:
  struct Entry {
    std::string name;
    std::uint64_t launches = 0;
    double nanoseconds = 0;
    double longest = 0;
  };

  void count_finished();

  std::vector<Entry> entries_;
  std::deque<std::pair<std::size_t, cl::Event>> watched_;
};

}  // namespace burro::opencl
