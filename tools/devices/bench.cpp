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
  std::sort(stretches.begin(), stretches.end(),
            [](const SteadyRate& a, const SteadyRate& b) { return a.per_second < b.per_second; });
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

std::vector<std::string> benchmark_names() {
  std::vector<std::string> names;
  for (const Benchmark& benchmark : benchmarks()) names.push_back(benchmark.name);
  names.emplace_back(kGemmName);
  return names;
}

bool is_large(std::string_view name) {
  const std::vector<Benchmark> all = benchmarks();
  return std::any_of(all.begin(), all.end(), [&](const Benchmark& one) { return one.name == name && one.is_large; });
}

}  // namespace

void require_known_benchmarks(const std::vector<std::string>& names) {
  const std::vector<std::string> known = benchmark_names();
  for (const std::string& name : names) {
    if (std::find(known.begin(), known.end(), lower_case(name)) != known.end()) continue;
    throw InputError{fmt::format("unknown benchmark {}; the choices are {}", excerpt(name), fmt::join(known, ", "))};
  }
}

BenchAnswer bench(const Target& target, const BenchOptions& options) {
  const auto is_wanted = [&](std::string_view name) {
    const auto is_it = [&](const std::string& typed) { return lower_case(typed) == name; };
    return (options.names.empty() && !is_large(name)) || std::any_of(options.names.begin(), options.names.end(), is_it);
  };
  if (!target.device && !options.names.empty() && is_wanted(kGemmName)) {
    throw InputError{fmt::format("{} needs an OpenCL device", kGemmName)};
  }
  std::vector<std::string> wanted = benchmark_names();
  std::erase_if(wanted, std::not_fn(is_wanted));
  const auto arithmetic = static_cast<nn::Arithmetic>(options.arithmetic);
  if (options.tune) tune_for(target, wanted, arithmetic);
  BenchAnswer answer;
  for (const Benchmark& benchmark : benchmarks(arithmetic)) {
    if (is_wanted(benchmark.name)) answer.rows.push_back(measure(benchmark, target, Seconds{options.seconds}));
  }
  if (target.device && is_wanted(kGemmName)) {
    const nn::ProductCase square = square_case_in(arithmetic, *target.device);
    answer.gemm_side = square.convolution.channels;
    answer.gemm = nn::measure_product(target, square, Seconds{options.seconds / 2});
  }
  return answer;
}

}  // namespace burro
