#include <fmt/core.h>

#include "support/text.h"
#include "worker/cli/commands.h"
#include "worker/cli/json_answer.h"
#include "worker/kind.h"
#include "worker/steady_rate.h"
#include "worker/target_choice.h"

namespace burro::cli {
namespace {

struct Row {
  std::string name;
  std::string noun;
  SteadyRate rate;
  SteadyRate twin;
};

Row measure(const Benchmark& benchmark, const Target& target, Seconds duration) {
  const std::unique_ptr<Job> job = benchmark.unit->make_job(target);
  const SteadyRate rate = measure_steady_rate(*job, duration);
  return {.name = benchmark.name,
          .noun = std::string{job->progress().noun},
          .rate = rate,
          .twin = target.device ? measure_steady_rate(*benchmark.unit->make_job({}), duration / 4) : rate};
}

void print_table(const std::vector<Row>& rows, const Target& target) {
  constexpr std::string_view kLayout = "{:<10}{:>20}{:>12}{:>20}{:>16}\n";
  fmt::print("{}\n", target_name(target));
  fmt::print(kLayout, "", "Rate", "Host CPU", "Twin, on one core", "Times the twin");
  for (const Row& row : rows) {
    const auto rate_text = [&](SteadyRate rate) { return format_magnitude(rate.per_second) + " " + row.noun + "/s"; };
    fmt::print(kLayout, row.name, rate_text(row.rate), fmt::format("{:.1f}%", 100 * row.rate.cpu_share),
               rate_text(row.twin), format_magnitude(row.rate.per_second / row.twin.per_second));
  }
}

void print_json(const std::vector<Row>& rows, const Target& target) {
  Json answer{{"device", target_name(target)}};
  for (const Row& row : rows) {
    answer["benchmarks"][row.name] = {{"counts", row.noun},
                                      {"per_second", row.rate.per_second},
                                      {"host_cores", row.rate.cpu_share},
                                      {"twin_per_second", row.twin.per_second}};
  }
  print_answer(answer);
}

}  // namespace

void bench_command(const SharedOptions& shared, double seconds) {
  Target target = choose_target(shared.device);
  target.gentle = shared.gentle;
  log_target(target);
  std::vector<Row> rows;
  for (const Kind& kind : kinds()) {
    for (const Benchmark& benchmark : kind.benchmarks()) rows.push_back(measure(benchmark, target, Seconds{seconds}));
  }
  (shared.json ? print_json : print_table)(rows, target);
}

}  // namespace burro::cli
