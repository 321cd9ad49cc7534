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
  std::function<void(std::vector<nn::ProductCase>&)> add_product_cases;  // for tuning, if it is a net
};

std::vector<Benchmark> benchmarks(nn::Arithmetic arithmetic = nn::Arithmetic::kFloat32);

}  // namespace burro
