// Chooses an op's kernels on a device: the fastest that pass their trials.
#pragma once

#include <set>

#include "kernels/nn/device/device_trials.h"
#include "kernels/nn/tiling/tuning.h"

namespace burro::nn {

class KernelChooser {
 public:
  // `device` is as its back end reports it. `lanes` is lanes_for() the batch.
  KernelChooser(const Target& target, DeviceInfo device, uint lanes, Tuning tuning, DeviceTrials& trials);

  // A product gets the first of the tuning's tilings that is sound. Another op gets its tiled form, if that is.
  KernelCalls calls_for(const Op& op);

  // The fastest that has not been given up.
  [[nodiscard]] IntegerPath integer_path() const { return integer_paths_.front(); }

 private:
  Tiling sound_tiling(const Product& product, bool stores_halves);
  Tiling sound_integer_tiling(const Product& product, bool stores_halves);

  DeviceInfo device_;
  uint lanes_;
  Tuning tuning_;
  DeviceTrials& trials_;
  std::vector<IntegerPath> integer_paths_;  // the last is the portable one
  std::set<IntegerPath> used_paths_;
};

}  // namespace burro::nn
