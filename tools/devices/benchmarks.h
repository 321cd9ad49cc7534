// The work whose speed `burro bench` measures, and with which `burro selftest` loads a device.
#pragma once

#include <functional>

#include "worker/run/unit.h"

namespace burro {

// A unit too long to finish.
struct Benchmark {
  std::string name;
  std::function<std::unique_ptr<Unit>()> make_unit;
  double step_size = 0;  // if the work comes in steps: how much of it makes one
};

std::vector<Benchmark> benchmarks();

// One large matrix product, which is measured beside the most that the device can do.
inline constexpr std::string_view kGemmName = "gemm";

// Finds and stores the fastest tilings for the products of the benchmarks so named.
void tune_for(const Target& target, const std::vector<std::string>& names);

}  // namespace burro
