#include "kernels/nn/device/tuner.h"

#include <algorithm>
#include <array>
#include <functional>

#include "kernels/nn/device/device_engine.h"
#include "kernels/nn/twin/product_trial.h"
#include "support/log.h"

namespace burro::nn {
namespace {

using namespace std::chrono_literals;

// The time of one call, as the median of three stretches that together last about `duration`.
Seconds time_of(Engine& engine, const std::function<void()>& queue_work, Seconds duration) {
  const auto stretch = [&](uint calls) {
    const Stopwatch stopwatch;
    for (uint i = 0; i < calls; ++i) queue_work();
    std::array<std::byte, sizeof(Status)> status{};
    engine.read(kStatusBuffer, 0, status);
    return stopwatch.elapsed() / calls;
  };
  stretch(1);  // some drivers compile at the first launch
  const auto calls = static_cast<uint>(duration / 3 / stretch(1)) + 1;
  std::array times{stretch(calls), stretch(calls), stretch(calls)};
  std::sort(times.begin(), times.end());
  return times[1];
}

Seconds time_of(Engine& engine, const Launcher& launcher, Seconds duration) {
  return time_of(
      engine, [&] { launcher.run_whole(); }, duration);
}

void tune_case(DeviceEngine& engine, const ProductCase& product_case, Tuning& tuning) {
  constexpr Seconds kEach = 10ms;
  const Product product = product_case.convolution.product(product_case.direction);
  const ProductTrial trial{engine, product_case.convolution, product_case.direction};
  std::vector<Tiling> tilings = ranked_tilings(engine.device().info(), product, engine.chooser().integer_path());
  if (tilings.size() > 1) tilings.pop_back();  // the last resort
  std::vector<uint> first_result;
  std::vector<std::pair<Seconds, Tiling>> times;
  for (const Tiling& tiling : tilings) {
    if (engine.trials().flaw_of(tiling, product_case.direction).empty()) {
      const Launcher launcher = engine.prepare_product(trial.op(), tiling);
      const std::vector<uint> result = trial.result(launcher);
      if (first_result.empty()) first_result = result;
      if (result == first_result) {
        times.emplace_back(
            time_of(engine, launcher, kEach) + (tiling.needs_reduction(product) ? kHostTimeOfLaunch : 0s), tiling);
        continue;
      }
      log::warning("dropping the tiling {}: it differs from the others on {}", tiling.name(), product_case.name);
    }
    tuning.drop(tiling, product_case.direction);
  }
  if (times.empty()) return;
  std::stable_sort(times.begin(), times.end(), [](const auto& a, const auto& b) { return a.first < b.first; });
  tuning.add_winner(product, times.front().second);
  std::string line;
  for (const auto& [time, tiling] : times) {
    line += fmt::format("{} {} {:.1f}", line.empty() ? "" : ",", tiling.name(), time / 1us);
  }
  log::info("Tuning {}, {} x {} x {} in {} parts, in microseconds:{}", product_case.name, product.rows, product.columns,
            product.depth, parts_of(product), line);
}

double peak_speed(DeviceEngine& engine, Seconds duration) {
  constexpr uint kTurns = 256;
  const DeviceInfo& info = engine.device().info();
  const uint lanes = info.type == DeviceType::kCpu ? std::clamp(info.float_lanes, 1U, kWidestVector) : 1;
  const Device::Kernel kernel =
      engine.device().build(peak_program(lanes), "peak", info.type == DeviceType::kCpu ? 16 : 256);
  const std::size_t groups = std::size_t{64} * info.standard_units();
  const Device::Buffer out = engine.device().upload(std::vector<float>(kWidestVector), "the peak's sum");
  const Seconds time = time_of(
      engine, [&] { engine.device().launch(kernel, groups, kTurns, 0.5F, out); }, duration);
  return 2.0 * kPeakChains * kTurns * kPeakSteps * lanes * static_cast<double>(groups * kernel.group_size) /
         time.count();
}

}  // namespace

void tune(const Target& target, const std::vector<ProductCase>& cases) {
  DeviceEngine engine{target, kWidestVector, {}};
  const BufferId status = engine.allocate(sizeof(Status), "the status");
  Tuning tuning = Tuning::recall(target);
  for (const ProductCase& product_case : cases) {
    tune_case(engine, product_case, tuning);
    engine.release_from(status + 1);
  }
  tuning.remember(target);
}

ProductCase square_case(const DeviceInfo& device) {
  const bool is_large = device.type != DeviceType::kCpu && device.standard_units() >= 32;
  const uint side = is_large ? 4096 : device.float_lanes > 1 || device.type != DeviceType::kCpu ? 1024 : 256;
  return {.name = "a square product", .convolution = {.samples = side, .channels = side, .filters = side}};
}

ProductSpeed measure_product(const Target& target, const ProductCase& product_case, Seconds duration) {
  DeviceEngine engine{target, kWidestVector, Tuning::recall(target)};
  engine.allocate(sizeof(Status), "the status");
  const ProductTrial trial{engine, product_case.convolution, product_case.direction};
  const Seconds time = time_of(engine, engine.prepare(trial.op()), duration);
  return {.product = 2 * trial.op().cost() / time.count(), .peak = peak_speed(engine, duration)};
}

}  // namespace burro::nn
