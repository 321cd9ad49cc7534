#include "kernels/collatz/tuning.h"

namespace burro::collatz {
namespace {

Tuning tuning_for_gpu(Goal goal) {
  if (goal == Goal::kDelay) return {};
  return {.round = 8,
          .blocks_per_item = 2048,
          .first_jumps = 5,
          .second_jumps = 13,
          .max_depth = 28,
          .depth_step = 4,
          .block_bits = 8,
          .piece_bits = 40};
}

}  // namespace

Tuning default_tuning(Goal goal, const Target& target) {
  Tuning tuning = tuning_for_gpu(goal);
  if (!target.device) return tuning;
  const opencl::DeviceInfo& device = *target.device;
  if (device.type != opencl::DeviceType::kGpu) {
    tuning.group_size = 16;
    tuning.local_jumps = 0;
  }
  // Each of these halves the buffers that it governs. Together they start below 256 MiB.
  for (std::uint64_t need = 256 << 20; need > device.global_memory / 4 && tuning.queue_bits > 16; need /= 2) {
    --tuning.piece_bits;
    --tuning.queue_bits;
    --tuning.max_depth;
  }
  return tuning;
}

}  // namespace burro::collatz
