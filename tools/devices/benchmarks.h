// The work whose speed `burro bench` measures, and with which `burro selftest` loads a device.
#pragma once

#include <functional>

#include "kernels/nn/device/tuner.h"
#include "nn/arithmetic/arithmetic.h"
#include "worker/run/unit.h"

namespace burro {

// A benchmark's unit is too long to finish, so it can run for any duration.
struct Benchmark {
  std::string name;
  std::function<std::unique_ptr<Unit>()> make_unit;
  double step_size = 0;   // if the work comes in steps: how much of it makes one
  bool is_large = false;  // it needs gigabytes, and so runs only if it is named
};

std::vector<Benchmark> benchmarks(nn::Arithmetic arithmetic = nn::Arithmetic::kFloat32);

// This benchmark is one large matrix product, whose speed is compared with the device's peak.
inline constexpr std::string_view kGemmName = "gemm";
nn::ProductCase square_case_in(nn::Arithmetic arithmetic, const DeviceInfo& device);

// Finds and stores the fastest tilings for the products of the benchmarks so named.
void tune_for(const Target& target, const std::vector<std::string>& names, nn::Arithmetic arithmetic);

}  // namespace burro
