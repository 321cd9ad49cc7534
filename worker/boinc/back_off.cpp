#include "worker/boinc/back_off.h"

#include <algorithm>
#include <fstream>

namespace burro::boinc {
namespace {

constexpr std::string_view kCountName = "failures_in_a_row";

}  // namespace

BackOff back_off_after(unsigned failures_in_a_row, bool device_is_unfit) {
  using namespace std::chrono_literals;
  constexpr unsigned kMostRetries = 12;
  constexpr unsigned kQuietRetries = 2;
  if (failures_in_a_row > kMostRetries) return {.tell_volunteer = true};
  const Seconds first = device_is_unfit ? 15min : 1min;
  return {.delay = std::min<Seconds>(first * (1U << failures_in_a_row) / 2, 4h),
          .tell_volunteer = device_is_unfit || failures_in_a_row > kQuietRetries};
}

// The trouble may be the disk itself. Then the count stays low, and the client's own limit on retries ends the task.
unsigned count_failure(const std::filesystem::path& folder) {
  unsigned count = 0;
  std::ifstream{folder / kCountName} >> count;
  std::ofstream{folder / kCountName} << ++count << '\n';
  return count;
}

void forget_failures(const std::filesystem::path& folder) {
  std::error_code ignored;
  std::filesystem::remove(folder / kCountName, ignored);
}

}  // namespace burro::boinc
