// How long a task waits after trouble that may pass, and when it gives up.
#pragma once

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <optional>

#include "support/clock.h"

namespace burro::boinc {

inline constexpr std::string_view kCountName = "failures_in_a_row";

struct BackOff {
  std::optional<Seconds> delay;  // none: give up, so that another machine gets the unit
  bool tell_volunteer = false;
};

// The delays double, and add up to about a day. So even a hopeless device fails few tasks.
inline BackOff back_off_after(unsigned failures_in_a_row, bool device_is_unfit) {
  using namespace std::chrono_literals;
  constexpr unsigned kMostRetries = 12;
  constexpr unsigned kQuietRetries = 2;
  if (failures_in_a_row > kMostRetries) return {.tell_volunteer = true};
  const Seconds first = device_is_unfit ? 15min : 1min;
  return {.delay = std::min<Seconds>(first * (1U << failures_in_a_row) / 2, 4h),
          .tell_volunteer = device_is_unfit || failures_in_a_row > kQuietRetries};
}

// The count lives in a file of the task's folder. Adds a failure, and returns the new count.
// The trouble may be the disk itself. Then the count stays low, and the client's own limit on retries ends the task.
inline unsigned count_failure(const std::filesystem::path& folder) {
  unsigned count = 0;
  std::ifstream{folder / kCountName} >> count;
  std::ofstream{folder / kCountName} << ++count << '\n';
  return count;
}

inline void forget_failures(const std::filesystem::path& folder) {
  std::error_code ignored;
  std::filesystem::remove(folder / kCountName, ignored);
}

}  // namespace burro::boinc
