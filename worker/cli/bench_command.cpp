#include <fmt/ranges.h>

#include <algorithm>

#include "support/errors.h"
#include "support/text.h"
#include "worker/cli/commands.h"
#include "worker/cli/json_answer.h"
#include "worker/cli/program.h"
#include "worker/kind.h"
#include "worker/steady_rate.h"
#include "worker/target_choice.h"

namespace burro::cli {
namespace {

struct BenchOptions {
  double seconds = 2;
  std::vector<std::string> names;  // none: all
  bool tune = false;
};

struct BenchRow {
  std::string name;
  std::string noun;
  double step_size = 0;
  SteadyRate rate;
  SteadyRate twin;

  [[nodiscard]] double step_milliseconds(SteadyRate of) const { return 1000 * step_size / of.per_second; }
  [[nodiscard]] std::string text(SteadyRate of) const {
    if (step_size == 0) return format_magnitude(of.per_second) + " " + noun + "/s";
    const double time = step_milliseconds(of);
    return fmt::format("{:.{}f} ms/step", time, time < 10 ? 3 : time < 1000 ? 1 : 0);
  }
};

struct BenchAnswer {
  std::vector<BenchRow> rows;
  std::vector<Efficiency> efficiencies;
};

BenchRow measure(const Benchmark& benchmark, const Target& target, Seconds duration) {
  const std::unique_ptr<Unit> unit = benchmark.make_unit();
  const std::unique_ptr<Job> job = unit->make_job(target);
  // The twin would take minutes over whole steps of the largest net.
  const SteadyRate rate = measure_steady_rate(*job, duration, target.device ? benchmark.step_size : 0);
  return {.name = benchmark.name,
          .noun = std::string{job->progress().noun},
          .step_size = benchmark.step_size,
          .rate = rate,
          .twin = target.device ? measure_steady_rate(*unit->make_job({}), duration / 4) : rate};
}

void require_known_names(const std::vector<std::string>& names) {
  std::vector<std::string> known;
  for (const Kind& kind : kinds()) {
    for (const Benchmark& benchmark : kind.benchmarks()) known.push_back(benchmark.name);
    if (kind.measure_efficiency != nullptr) known.emplace_back(kind.efficiency_name);
  }
  for (const std::string& name : names) {
    if (std::find(known.begin(), known.end(), lower_case(name)) != known.end()) continue;
    throw InputError{fmt::format("unknown benchmark {}; the choices are {}", excerpt(name), fmt::join(known, ", "))};
  }
}

BenchAnswer measure_all(const Target& target, const BenchOptions& options) {
  const auto is_wanted = [&](std::string_view name) {
    const auto is_it = [&](const std::string& typed) { return lower_case(typed) == name; };
    return options.names.empty() || std::any_of(options.names.begin(), options.names.end(), is_it);
  };
  BenchAnswer answer;
  for (const Kind& kind : kinds()) {
    std::vector<std::string> wanted;
    for (const Benchmark& benchmark : kind.benchmarks()) {
      if (is_wanted(benchmark.name)) wanted.push_back(benchmark.name);
    }
    const bool wants_efficiency =
        target.device && kind.measure_efficiency != nullptr && is_wanted(kind.efficiency_name);
    if (!target.device && !options.names.empty() && is_wanted(kind.efficiency_name)) {
      throw InputError{fmt::format("{} needs an OpenCL device", kind.efficiency_name)};
    }
    if (wants_efficiency) wanted.emplace_back(kind.efficiency_name);
    if (options.tune && kind.tune != nullptr && !wanted.empty()) kind.tune(target, wanted);
    for (const Benchmark& benchmark : kind.benchmarks()) {
      if (is_wanted(benchmark.name)) answer.rows.push_back(measure(benchmark, target, Seconds{options.seconds}));
    }
    if (wants_efficiency) answer.efficiencies.push_back(kind.measure_efficiency(target, Seconds{options.seconds / 2}));
  }
  return answer;
}

void print_bench_table(const BenchAnswer& answer, const Target& target) {
  constexpr std::string_view kLayout = "{:<10}{:>20}{:>12}{:>20}{:>16}\n";
  print_text("{}\n", target_name(target));
  if (!answer.rows.empty()) print_text(kLayout, "", "Speed", "Host CPU", "Twin, on one core", "Times the twin");
  for (const BenchRow& row : answer.rows) {
    print_text(kLayout, row.name, row.text(row.rate), fmt::format("{:.1f}%", 100 * row.rate.cpu_share),
               row.text(row.twin), format_magnitude(row.rate.per_second / row.twin.per_second));
  }
  for (const Efficiency& efficiency : answer.efficiencies) {
    print_text("{}: {:.1f} GFLOP/s, {:.0f}% of the device's peak of {:.1f}\n", efficiency.description,
               efficiency.flops / 1e9, 100 * efficiency.flops / efficiency.peak_flops, efficiency.peak_flops / 1e9);
  }
}

void print_bench_json(const BenchAnswer& answer, const Target& target) {
  Json json{{"device", target_name(target)}};
  for (const BenchRow& row : answer.rows) {
    Json& entry = json["benchmarks"][row.name] = {{"counts", row.noun},
                                                  {"per_second", row.rate.per_second},
                                                  {"host_cores", row.rate.cpu_share},
                                                  {"twin_per_second", row.twin.per_second}};
    if (row.step_size != 0) entry["ms_per_step"] = row.step_milliseconds(row.rate);
  }
  for (const Efficiency& efficiency : answer.efficiencies) {
    json[efficiency.name] = {{"flops", efficiency.flops},
                             {"peak_flops", efficiency.peak_flops},
                             {"share_of_peak", efficiency.flops / efficiency.peak_flops}};
  }
  print_answer(json);
}

void bench_command(const SharedOptions& shared, const BenchOptions& options) {
  require_known_names(options.names);
  Target target = choose_target(shared.device);
  if (options.tune && !target.device) throw InputError{"the twin has nothing to tune; --tune needs an OpenCL device"};
  target.gentle = shared.gentle;
  log_target(target);
  (shared.json ? print_bench_json : print_bench_table)(measure_all(target, options), target);
}

}  // namespace

void add_bench(CommandLine& line) {
  const auto options = std::make_shared<BenchOptions>();
  CLI::App& command = line.add_command("bench", "Measure a device's speed",
                                       "Examples:\n  burro bench delay converge\n  burro bench --tune");
  command.add_option("names", options->names, "Only these of delay, converge, mlp, lenet, vgg\nand gemm")
      ->type_name("");
  line.add_device_option(command);
  command.add_flag(
      "--tune", options->tune,
      "First find the fastest tilings for training on this\ndevice, and remember them. No result changes.");
  command.add_option("--seconds", options->seconds, "How long to measure each rate (default: 2)")
      ->type_name("SECONDS")
      ->check(seconds_check());
  line.add_gentle_flag(command);
  command.callback([&line, options] { bench_command(line.shared, *options); });
}

}  // namespace burro::cli
