#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>

#include "kernels/cpu/processor.h"
#include "kernels/device/catalog.h"
#include "kernels/device/integer_path.h"
#include "support/clock.h"

namespace burro {

// Where and how a job computes. None of it can change a result.
struct Target {
  static constexpr unsigned kMostShortages = 3;

  // At most one of these two is set. With neither, the job runs on the plain C++ twin.
  std::optional<DeviceInfo> device;
  std::optional<cpu::Processor> cpu;
  std::filesystem::path cache_folder;       // for compiled programs; empty: no cache
  std::uint64_t memory_limit = 0;           // on what training allocates, in bytes; 0: the device's memory
  bool gentle = false;                      // short launches, with gaps between them
  double time_share = 1;                    // the most of the time for which the device works
  bool profile = false;                     // log the device's time by kernel at the end
  bool replays = true;                      // training may use a back end that replays recorded launches
  bool double_check = false;                // do all work twice, and not only samples of it
  unsigned shortages = 0;                   // shortages met so far; each makes buffers and launches smaller
  std::optional<Seconds> hang_deadline;     // without a finished launch; none: what suits the device
  std::optional<IntegerPath> integer_path;  // the first to try; none: the fastest

  [[nodiscard]] bool is_twin() const { return !device && !cpu; }
};

}  // namespace burro
