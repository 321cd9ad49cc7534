#include "cli/burro/commands.h"
#include "support/text.h"
#include "tools/devices/bench.h"
#include "worker/run/target_choice.h"

namespace burro::cli {
namespace {

double step_milliseconds(const BenchRow& row, SteadyRate rate) { return 1000 * row.step_size / rate.per_second; }

std::string speed_text(const BenchRow& row, SteadyRate rate) {
  if (row.step_size == 0) return format_magnitude(rate.per_second) + " " + row.noun + "/s";
  const double time = step_milliseconds(row, rate);
  return fmt::format("{:.{}f} ms/step", time, time < 10 ? 3 : time < 1000 ? 1 : 0);
}

void print_bench_table(const BenchAnswer& answer, const Target& target, bool is_in_bytes) {
  constexpr std::string_view kLayout = "{:<10}{:>20}{:>12}{:>20}{:>16}\n";
  print_text("{}\n", target_name(target));
  if (!answer.rows.empty()) print_text(kLayout, "", "Speed", "Host CPU", "Twin, on one core", "Times the twin");
  for (const BenchRow& row : answer.rows) {
    print_text(kLayout, row.name, speed_text(row, row.rate), fmt::format("{:.1f}%", 100 * row.rate.cpu_share),
               speed_text(row, row.twin), format_magnitude(row.rate.per_second / row.twin.per_second));
  }
  if (answer.gemm_side == 0) return;
  const auto [flops, peak] = answer.gemm;
  if (is_in_bytes) {
    return print_text(
        "Matrix product of side {} in 8 bits: {:.1f} GOP/s, {:.2f} times the device's fp32 peak of {:.1f}\n",
        answer.gemm_side, flops / 1e9, flops / peak, peak / 1e9);
  }
  print_text("Matrix product of side {}: {:.1f} GFLOP/s, {:.0f}% of the device's peak of {:.1f}\n", answer.gemm_side,
             flops / 1e9, 100 * flops / peak, peak / 1e9);
}

void print_bench_json(const BenchAnswer& answer, const Target& target) {
  Json json{{"device", target_name(target)}};
  for (const BenchRow& row : answer.rows) {
    Json& entry = json["benchmarks"][row.name] = {{"counts", row.noun},
                                                  {"per_second", row.rate.per_second},
                                                  {"host_cores", row.rate.cpu_share},
                                                  {"twin_per_second", row.twin.per_second}};
    if (row.step_size != 0) entry["ms_per_step"] = step_milliseconds(row, row.rate);
  }
  if (const auto [flops, peak] = answer.gemm; answer.gemm_side != 0) {
    json["gemm"] = {{"flops", flops}, {"peak_flops", peak}, {"share_of_peak", flops / peak}};
  }
  print_answer(json);
}

void bench_command(const SharedOptions& shared, const BenchOptions& options) {
  require_known_benchmarks(options.names);
  const Target target = shared.target();
  if (options.tune && !target.device) throw InputError{"there is nothing to tune; --tune needs an OpenCL device"};
  log_target(target);
  const BenchAnswer answer = bench(target, options);
  if (shared.json) return print_bench_json(answer, target);
  print_bench_table(answer, target, /*is_in_bytes=*/options.arithmetic > 1);
}

}  // namespace

void add_bench(CommandLine& line) {
  const auto options = std::make_shared<BenchOptions>();
  CLI::App& command = line.add_command("bench", "Measure a device's speed",
                                       "Examples:\n  burro bench delay converge\n  burro bench --tune");
  add_option(command, "names", "", options->names,
             "Only these of delay, converge, glide, verify, mlp,\nlenet, vgg and gemm; or the large resnet and gpt");
  line.add_device_option(command);
  command.add_flag(
      "--tune", options->tune,
      "First find the fastest tilings for training on this\ndevice, and remember them. No result changes.");
  add_option(command, "--seconds", "SECONDS", options->seconds, "How long to measure each rate (default: 2)")
      ->check(seconds_check());
  add_option(command, "--arithmetic", "N", options->arithmetic, "Train in fp32 (1, the default) or in 8 bits (2 or 3)")
      ->check(CLI::Range(1U, 3U).description(""));
  line.add_pace_options(command);
  line.add_integers_option(command);
  command.callback([&line, options] { bench_command(line.shared, *options); });
}

}  // namespace burro::cli
