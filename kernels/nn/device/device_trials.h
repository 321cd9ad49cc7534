// Tries a device's fast kernels against the twin, each once, before they are used. The log says why one is dropped.
#pragma once

#include <map>

#include "kernels/nn/device/kernel_call.h"

namespace burro::nn {

class DeviceEngine;

class DeviceTrials {
 public:
  explicit DeviceTrials(DeviceEngine& engine) : engine_{engine} {}

  // Tests the basic operations in vectors of this width. A wrong one is a flaw of the whole device, and so it throws.
  Fma fma_for(uint lanes);

  // Each gives why the kernel must not be used, or nothing if it builds and gives the twin's bits.
  std::string flaw_of(const Tiling& tiling, uint direction, bool stores_halves = false);
  std::string flaw_of(const TiledKernel& tiled, const Op& op);
  std::string flaw_of_recordings();

  static constexpr const char* kWrongAnswer = "it gives a wrong answer";

 private:
  // Runs the trial once for each name and variant, and frees its buffers. It tells whether the answer was right.
  std::string verdict(const std::string& name, const std::string& variant, const std::function<bool()>& trial);

  DeviceEngine& engine_;
  std::map<uint, Fma> fma_;
  std::map<std::pair<std::string, std::string>, std::string> flaws_;  // by name and variant
};

}  // namespace burro::nn
