// Whether a device computes rightly: known answers for every kernel and, if wanted, a burn-in.
#pragma once

#include <string>
#include <vector>

#include "worker/run/watchdog.h"

namespace burro {

struct TrialOutcome {
  enum class Verdict : std::uint8_t { kPassed, kCouldNotRun, kWrong };  // from best to worst

  std::string name;
  Verdict verdict = Verdict::kPassed;
  std::string problem;
  std::string remark;  // on a test that passed
  Seconds time{};
};

// The burn-in runs each benchmark for a share of its time, and does all the work twice.
std::vector<TrialOutcome> self_test(const Target& target, Seconds burn_in, const Watchdog::OnHang& on_hang);

}  // namespace burro
