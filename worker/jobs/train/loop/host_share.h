// Keeps the host under half of a core. A small net's launches take the driver as long to queue as a GPU to run.
#pragma once

#include <algorithm>
#include <utility>

#include "kernels/device/target.h"
#include "support/clock.h"

namespace burro::train {

class HostShare {
 public:
  // On a CPU the cores are there to be used.
  explicit HostShare(const Target& target) : is_limited_{target.device && target.device->type != DeviceType::kCpu} {}

  // How long to sleep now, given the readings of a clock and of the thread's processor time.
  Seconds rest(Seconds now, Seconds cpu_time) {
    constexpr double kShare = 0.47;       // the driver's own threads take a little more
    constexpr Seconds kLeastDebt{0.008};  // each sleep leaves the core's caches cold
    constexpr Seconds kMemory{0.02};      // neither a pause nor a checkpoint is made up for
    const Seconds earned = kShare * (now - std::exchange(last_time_, now));
    credit_ = std::clamp(credit_ + earned - (cpu_time - std::exchange(last_cpu_time_, cpu_time)), -kMemory, kMemory);
    return is_limited_ && -credit_ > kLeastDebt ? -credit_ / kShare : Seconds{};
  }

 private:
  bool is_limited_;
  Seconds credit_{};
  Seconds last_time_{};
  Seconds last_cpu_time_{};
};

}  // namespace burro::train
