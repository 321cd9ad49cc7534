#include "kernels/nn/device/device_trials.h"

#include "kernels/nn/device/device_engine.h"
#include "kernels/nn/device/operations_trial.h"
#include "kernels/nn/twin/product_trial.h"

namespace burro::nn {
namespace {

constexpr const char* kFmaIsReplaced =
    "its driver's fma misrounds, so training uses Burro's own, which is exact but slower";

}  // namespace

Fma DeviceTrials::fma_for(uint lanes) {
  if (fma_.contains(lanes)) return fma_[lanes];
  const Fma fma = test_operations(engine_.device(), lanes);
  const auto is_replaced = [](const auto& entry) { return entry.second == Fma::kSoftware; };
  if (fma == Fma::kSoftware && std::ranges::none_of(fma_, is_replaced)) {
    log::warning("{}: {}", engine_.device().info().name, kFmaIsReplaced);
  }
  return fma_[lanes] = fma;
}

std::string DeviceTrials::flaw_of(const Tiling& tiling, uint direction, bool stores_halves) {
  fma_for(tiling.lanes);
  return verdict("the tiling " + tiling.name(), fmt::format("{} {}", direction, stores_halves), [&] {
    const uint samples = std::max(tiling.columns, engine_.lanes());
    const Convolution known = tiling.path       ? known_integer_convolution(samples, direction)
                              : tiling.is_plain ? known_plain_convolution(kWidestVector)
                                                : known_convolution(samples);
    const ProductTrial trial{engine_, known, direction, stores_halves};
    KernelCalls calls = product_calls(trial.op(), tiling, engine_.device().info(), engine_.lanes());
    if (calls.front().most_groups != ~0U) calls.front().most_groups = 1;  // so that it takes several tiles
    return trial.result(engine_.launcher(calls)) == twin_result(known, direction, stores_halves);
  });
}

std::string DeviceTrials::flaw_of(const TiledKernel& tiled, const Op& op) {
  fma_for(lanes_of(tiled.program));
  const DeviceInfo& device = engine_.device().info();
  std::string flaw =
      verdict(fmt::format("the tiled form of {}", tiled.trial.kernel),
              tiled_form_of(tiled.trial, device).value().program.options(), [&] {
                const std::unique_ptr<Engine> twin = make_twin_engine();
                twin->allocate(sizeof(Status), "the status");
                const auto on_device = [&](const Op& small) {
                  return engine_.launcher({tiled_call(small, tiled_form_of(small, device).value())});
                };
                return outcome_of_trial(tiled, engine_, on_device) ==
                       outcome_of_trial(tiled, *twin, [&](const Op& small) { return twin->prepare(small); });
              });
  if (!flaw.empty() || op.tail.empty()) return flaw;
  // The trial of a fused kernel leaves out the lane kernel that it calls, so its own program may still fail to build.
  return verdict(fmt::format("the fused form of {}", op.kernel), tiled.program.options(),
                 [&] { return engine_.launcher({tiled_call(op, tiled)}).pieces > 0; });
}

// The second op waits for the first, and puts its sums where the pass says.
std::string DeviceTrials::flaw_of_recordings() {
  static constexpr uint kSums = 256;
  const auto outcome = [](Engine& engine, const std::function<std::function<void()>(std::span<const Op>)>& record) {
    const Tensor in{made_up_buffer(engine, 4 * kSums)};
    const Tensor between{made_up_buffer(engine, 2 * kSums)};
    const Tensor out{made_up_buffer(engine, 3 * kSums)};
    const auto sum = [](uint count, uint into_slot, const Tensor& from, const Tensor& to) {
      return Op{"reduce_parts", SplitKReduce{2, count, 0, into_slot, divisor(1)}, {from, kNoTensor}, {to}, count};
    };
    const std::function<void()> run = record(std::array{sum(2 * kSums, 0, in, between), sum(kSums, 1, between, out)});
    for (const uint slot : {0U, 2 * kSums}) {
      engine.begin_pass({.slot = slot});
      run();
    }
    std::vector<std::byte> bytes(sizeof(float) * 3 * kSums);
    engine.read(out.buffer, 0, bytes);
    return bytes;
  };
  return verdict("the recording of launches", "", [&] {
    const std::unique_ptr<Engine> twin = make_twin_engine();
    twin->allocate(sizeof(Status), "the status");
    return outcome(engine_, [&](std::span<const Op> ops) { return engine_.record_untried(ops); }) ==
           outcome(*twin, [&](std::span<const Op> ops) {
             return [both = followed_by(twin->prepare(ops[0]), twin->prepare(ops[1]))] { both.run_whole(); };
           });
  });
}

std::string DeviceTrials::verdict(const std::string& name, const std::string& variant,
                                  const std::function<bool()>& trial) {
  if (const auto known = flaws_.find({name, variant}); known != flaws_.end()) return known->second;
  const BufferId first = engine_.next_buffer();
  std::string flaw;
  try {
    if (!trial()) flaw = kWrongAnswer;
  } catch (const UnfitDeviceError& error) {
    flaw = error.what();
  }
  engine_.release_from(first);
  if (!flaw.empty()) log::warning("dropping {}: {}", name, flaw);
  return flaws_[{name, variant}] = flaw;
}

std::string test_arithmetic(const Target& target) {
  if (target.cpu) {
    test_operations(*target.cpu);
    return {};
  }
  const std::unique_ptr<Device> device = open_device(target);
  bool is_replaced = false;
  for (const uint lanes : {1U, kNarrowestVector, kWidestVector})
    is_replaced |= test_operations(*device, lanes) == Fma::kSoftware;
  return is_replaced ? kFmaIsReplaced : "";
}

}  // namespace burro::nn
