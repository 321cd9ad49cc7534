// One start of a BOINC task, from the client's assignment to one of its ways to end.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "support/clock.h"

namespace burro::boinc {

struct Arguments {
  std::optional<unsigned> device_number;  // --device
  std::optional<unsigned> threads;        // --nthreads
  std::optional<double> gpu_percent;      // --gpu-share
  std::optional<Seconds> checkpoint_interval;
  std::optional<Seconds> hang_deadline;
  bool gentle = false;
  bool double_check = false;
  std::vector<std::string> ignored;
};

[[noreturn]] void run_task(const Arguments& arguments);

}  // namespace burro::boinc
