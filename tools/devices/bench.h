// Measures how fast a device is, for `burro bench`.
#pragma once

#include "kernels/nn/device/tuner.h"
#include "worker/run/job.h"

namespace burro {

struct BenchOptions {
  double seconds = 2;
  std::vector<std::string> names;  // none: all
  bool tune = false;
  unsigned arithmetic = 1;
};

struct SteadyRate {
  double per_second = 0;
  double cpu_share = 0;  // of one core, used by this process
};

struct BenchRow {
  std::string name;
  std::string noun;
  double step_size = 0;
  SteadyRate rate;
  SteadyRate twin;
};

struct BenchAnswer {
  std::vector<BenchRow> rows;
  std::uint32_t gemm_side = 0;  // 0 if that was not measured
  nn::ProductSpeed gemm;
};

// Throws an InputError for a name that no benchmark has.
void require_known_benchmarks(const std::vector<std::string>& names);
BenchAnswer bench(const Target& target, const BenchOptions& options);

}  // namespace burro
