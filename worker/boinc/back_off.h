// How long a task waits after trouble that may pass, and when it gives up.
#pragma once

#include <filesystem>
#include <optional>

#include "support/clock.h"

namespace burro::boinc {

struct BackOff {
  std::optional<Seconds> delay;  // none: give up, so that another machine gets the unit
  bool tell_volunteer = false;
};

// The delays double, and add up to about a day. So even a hopeless device fails few tasks.
BackOff back_off_after(unsigned failures_in_a_row, bool device_is_unfit);

// The count lives in a file of the task's folder. Adds a failure, and returns the new count.
unsigned count_failure(const std::filesystem::path& folder);
void forget_failures(const std::filesystem::path& folder);

}  // namespace burro::boinc
