#include "kernels/collatz/tuning.h"

#include <algorithm>

#include "kernels/collatz/cpu/kernels.h"
#include "kernels/collatz/tables.h"

namespace burro::collatz {
namespace {

Tuning tuning_for_gpu(Goal goal) {
  if (goal == Goal::kDelay) return {};
  return {.round = 16,
          .blocks_per_item = 4096,
          .first_jumps = 6,
          .second_jumps = 13,
          .max_depth = 28,
          .depth_step = 4,
          .block_bits = 8,
          .piece_bits = 40,
          .queue_bits = 23};
}

// A CPU's launches are a thousand times shorter, and so are the tables that pay for themselves.
Tuning tuning_for_cpu(Goal goal) {
  Tuning tuning = tuning_for_gpu(goal);
  tuning.group_size = 16;
  tuning.local_jumps = 0;
  tuning.unroll = 1;
  if (goal == Goal::kDelay) {
    tuning.lanes = 16;
    tuning.max_depth = 20;
    tuning.piece_bits = 30;
    tuning.first_shrink = 8;
  } else {
    tuning.max_depth = 24;
  }
  return tuning;
}

Tuning tuning_for_cpu_engine(Goal goal) {
  Tuning tuning = tuning_for_cpu(goal);
  const SiftShape shape = goal == Goal::kDelay ? kDelayShape : kConvergeShape;
  tuning.first_jumps = shape.first_jumps;
  tuning.second_jumps = shape.second_jumps;
  if (goal == Goal::kConverge) return tuning;
  // It has no vectors of starts to fill, so deeper sieves and larger windows pay.
  tuning.depth_step = 1;
  tuning.block_bits = 5;
  tuning.first_shrink = 6;
  tuning.second_shrink = 8;
  return tuning;
}

}  // namespace

unsigned Tuning::depth_for(std::uint64_t count) const {
  unsigned depth = max_depth;
  while (depth > 0 && count >> (depth + block_bits) == 0) depth = shallower(depth);
  return depth;
}

unsigned Tuning::shallower(unsigned depth) const { return depth - std::min(depth, depth_step); }

Tuning default_tuning(Goal goal, const Target& target, std::uint64_t count, std::uint32_t segments) {
  if (target.cpu) return tuning_for_cpu_engine(goal);
  if (!target.device) return {};
  const opencl::DeviceInfo& device = *target.device;
  Tuning tuning = device.type == opencl::DeviceType::kGpu ? tuning_for_gpu(goal) : tuning_for_cpu(goal);
  // The deepest sieve gains 7%, but takes the host 0.3 s to build, and only pays in the longest pieces.
  const bool is_large_gpu = device.type == opencl::DeviceType::kGpu && device.standard_units() >= 64;
  const bool is_long = count >> 43 != 0 && count / segments >> 35 != 0;
  if (goal == Goal::kDelay && is_large_gpu && is_long) tuning.max_depth = kMaxDelayDepth;
  // The jump table takes 16 KiB of local memory, and each work-item 96 bytes. OpenCL promises 32 KiB.
  if (device.local_memory < 48 << 10) tuning.group_size = std::min(tuning.group_size, 128U);
  // Each of these halves the buffers that it governs. Together they start near 320 MiB.
  constexpr std::uint64_t kFullNeed = 320 << 20;
  const std::uint64_t budget =
      std::min({kFullNeed, device.global_memory / 4, 2 * device.largest_buffer}) >> 2 * target.shortages;
  for (std::uint64_t need = kFullNeed; need > budget && tuning.queue_bits > 16; need /= 2) {
    --tuning.piece_bits;
    --tuning.queue_bits;
    --tuning.max_depth;
  }
  return tuning;
}

}  // namespace burro::collatz
