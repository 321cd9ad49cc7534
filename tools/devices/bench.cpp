#include "tools/devices/bench.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "support/errors.h"
#include "support/system.h"
#include "support/text.h"
#include "tools/devices/benchmarks.h"

namespace burro {
namespace {

// This benchmark is one large matrix product, whose speed is compared with the device's peak.
constexpr std::string_view kGemmName = "gemm";

// A stretch ends just as some work finishes, so that no part of a launch is counted in time but not in work.
SteadyRate measure_stretch(Job& job, Seconds duration, double least_work) {
  constexpr Seconds kPatience{10};
  const Stopwatch stopwatch;
  const Seconds cpu_before = system::cpu_time();
  const double before = job.progress().done;
  job.advance(duration);
  for (const double done = job.progress().done; job.progress().done == done && !job.is_finished();) job.advance({});
  while (job.progress().done - before < least_work && stopwatch.elapsed() < kPatience && !job.is_finished())
    job.advance({});
  const Seconds time = stopwatch.elapsed();
  return {.per_second = (job.progress().done - before) / time.count(),
          .cpu_share = (system::cpu_time() - cpu_before) / time};
}

// Warms the job up for half of `duration`, then takes the median of five stretches that together last about as long.
// A stretch is drawn out until it has done `least_work`, if that takes no more than some seconds.
SteadyRate measure_steady_rate(Job& job, Seconds duration, double least_work = 0) {
  measure_stretch(job, {}, least_work);  // some drivers compile at the first launch
  measure_stretch(job, duration / 2, least_work);
  std::array<SteadyRate, 5> stretches;
  for (SteadyRate& stretch : stretches) stretch = measure_stretch(job, duration / stretches.size(), least_work);
  std::ranges::sort(stretches, {}, &SteadyRate::per_second);
  return stretches[stretches.size() / 2];
}

BenchRow measure(const Benchmark& benchmark, const Target& target, Seconds duration) {
  const std::unique_ptr<Unit> unit = benchmark.make_unit();
  const std::unique_ptr<Job> job = unit->make_job(target);
  // The twin would take minutes over whole steps of the largest net.
  const SteadyRate rate = measure_steady_rate(*job, duration, target.is_twin() ? 0 : benchmark.step_size);
  return {.name = benchmark.name,
          .noun = std::string{job->progress().noun},
          .step_size = benchmark.step_size,
          .rate = rate,
          .twin = target.is_twin() ? rate : measure_steady_rate(*unit->make_job({}), duration / 4)};
}

nn::ProductCase square_case_in(nn::Arithmetic arithmetic, const DeviceInfo& device) {
  nn::ProductCase square = nn::square_case(device);
  if (arithmetic != nn::Arithmetic::kFloat32) square.convolution.operands = nn::ElementType::kI8x4;
  return square;
}

}  // namespace

void require_known_benchmarks(const std::vector<std::string>& names) {
  std::vector<std::string> known;
  for (const Benchmark& benchmark : benchmarks()) known.push_back(benchmark.name);
  known.emplace_back(kGemmName);
  for (const std::string& name : names) {
    if (std::ranges::find(known, lower_case(name)) != known.end()) continue;
    throw InputError{fmt::format("unknown benchmark {}; the choices are {}", excerpt(name), fmt::join(known, ", "))};
  }
}

BenchAnswer bench(const Target& target, const BenchOptions& options) {
  const auto is_named = [&](std::string_view name) {
    return std::ranges::any_of(options.names, [&](const std::string& typed) { return lower_case(typed) == name; });
  };
  if (!target.device && is_named(kGemmName)) throw InputError{fmt::format("{} needs an OpenCL device", kGemmName)};
  const bool wants_gemm = target.device && (options.names.empty() || is_named(kGemmName));
  const auto arithmetic = static_cast<nn::Arithmetic>(options.arithmetic);
  std::vector<Benchmark> wanted = benchmarks(arithmetic);
  std::erase_if(wanted,
                [&](const Benchmark& one) { return options.names.empty() ? one.is_large : !is_named(one.name); });
  if (options.tune) {
    std::vector<nn::ProductCase> cases;
    for (const Benchmark& benchmark : wanted) {
      if (benchmark.add_product_cases) benchmark.add_product_cases(cases);
    }
    if (wants_gemm) cases.push_back(square_case_in(arithmetic, *target.device));
    if (!cases.empty()) nn::tune(target, cases);
  }
  BenchAnswer answer;
  for (const Benchmark& benchmark : wanted) answer.rows.push_back(measure(benchmark, target, Seconds{options.seconds}));
  if (wants_gemm) {
    const nn::ProductCase square = square_case_in(arithmetic, *target.device);
    answer.gemm_side = square.convolution.channels;
    answer.gemm = nn::measure_product(target, square, Seconds{options.seconds / 2});
  }
  return answer;
}

}  // namespace burro
