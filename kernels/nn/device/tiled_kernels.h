// Some lane kernels have a second form for GPUs, whose work-groups share local memory. Both forms give the same bits.
#pragma once

#include "kernels/nn/device/programs.h"
#include "kernels/nn/engine.h"

namespace burro::nn {

struct TiledKernel {
  ProgramSource program;  // its kernel is called `tiled`, and has the lane kernel's parameters
  uint items = 0;         // of a work-group
  uint groups = 0;
  // A small and awkward op that needs the same program. It names no buffers yet, and none needs more floats than this.
  Op trial;
  std::uint64_t trial_floats = 0;
  // These come first. With them, or with a tail, all buffers are the same where their ids are.
  std::vector<Op> preparation;
};

// Nothing if the op has no such form, or if it would not suit the device.
std::optional<TiledKernel> tiled_form_of(const Op& op, const DeviceInfo& device);
// Its share for the ops of an attention layer, whatever the device's type.
std::optional<TiledKernel> tiled_form_in_attention(const Op& op, const DeviceInfo& device);

// The bits of the trial's buffers, after `prepare`'s launcher has run on made-up values.
std::vector<uint> outcome_of_trial(const TiledKernel& kernel, Engine& engine,
                                   const std::function<Launcher(const Op&)>& prepare);

}  // namespace burro::nn
