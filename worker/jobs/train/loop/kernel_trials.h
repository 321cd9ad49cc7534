// Known answers for the training kernels: tiny nets run on the twin, and a device repeats their ops one by one.
// The engine checks a product's tiling by itself, when it first prepares one.
#pragma once

#include <string>

#include "kernels/nn/engine.h"
#include "worker/jobs/train/plan/plan.h"

namespace burro::train {

// One epoch on random bytes. With no classes, the target is the input. An output of several positions gets a label for
// each.
TrainUnit random_unit(Shape input, nn::Graph net, std::uint32_t samples, std::uint32_t classes);
// The netdef of a classifier around the type's example.
std::string example_netdef(const nn::LayerType& type);
// Tiny units with the kernels that most nets lack. A new layer joins the trials here, through its example.
std::vector<TrainUnit> rarer_units();

// Tests the kernels of the passes, as they are built for those, on the engine that holds their buffers. That compiles
// nothing more. Throws a WrongAnswerError that names the kernel.
void test_kernels_of(std::span<const nn::PassOps> passes, bool fuses, nn::Engine& engine,
                     const std::string& device_name);

// Calls `make_and_test` for the fastest way to launch, and a plan of fused ops. If a test fails, it calls it again
// without whichever of those may be to blame.
void with_fallbacks(Target target, const std::function<void(const Target&, bool fuses)>& make_and_test);

// One known answer for `burro selftest`. It throws a DeviceError if the device fails, and may give a remark.
struct Trial {
  std::string name;
  std::function<std::string(const Target& target)> run;
};

// Between them they use every kernel.
std::vector<Trial> kernel_trials();

}  // namespace burro::train
