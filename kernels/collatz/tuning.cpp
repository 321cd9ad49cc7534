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
          .piece_bits = 42,
          .queue_bits = 25};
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
  const SiftShape shape = goal == Goal::kDelay ? kDelayShape : kDescentShape;
  tuning.first_jumps = shape.first_jumps;
  tuning.second_jumps = shape.second_jumps;
  if (goal != Goal::kDelay) return tuning;
  // It has no vectors of starts to fill, so deeper sieves and larger windows pay.
  tuning.depth_step = 1;
  tuning.block_bits = 5;
  tuning.first_shrink = 6;
  tuning.second_shrink = 8;
  return tuning;
}

// Each doubling of the look-ahead strikes out about 5% of the starts that are left. It gets at most one bit for 2^16
// starts, so that filling it stays a small part of the work.
void deepen_lookahead(Tuning& tuning, std::uint64_t count, std::uint64_t most_bytes) {
  constexpr unsigned kMostBits = 12;
  const std::uint64_t room = std::min(most_bytes, count >> 19);
  while (tuning.lookahead_bits < kMostBits &&
         sizeof(u32) * DescentSieve{tuning.max_depth, tuning.lookahead_bits + 1}.all_words() <= room)
    ++tuning.lookahead_bits;
}

}  // namespace

unsigned Tuning::depth_for(std::uint64_t count) const {
  unsigned depth = max_depth;
  while (depth > 0 && count >> (depth + block_bits) == 0) depth = shallower(depth);
  return depth;
}

unsigned Tuning::lookahead_bits_at(unsigned depth) const {
  return depth == max_depth ? lookahead_bits : std::min(lookahead_bits, kUsualLookaheadBits);
}

unsigned Tuning::shallower(unsigned depth) const { return depth - std::min(depth, depth_step); }

Tuning default_tuning(Goal goal, const Target& target, std::uint64_t count, std::uint32_t segments) {
  if (target.cpu) return tuning_for_cpu_engine(goal);
  if (!target.device) return {};
  const opencl::DeviceInfo& device = *target.device;
  Tuning tuning = device.type == opencl::DeviceType::kGpu ? tuning_for_gpu(goal) : tuning_for_cpu(goal);
  // The deepest sieve gains 7%, but takes the host 0.3 s to build, and only pays in the longest pieces.
  const bool is_large_gpu = device.type == opencl::DeviceType::kGpu && device.standard_units() >= 64;
  const bool is_long = count >> 42 != 0 && count / segments >> 34 != 0;
  if (goal == Goal::kDelay && is_large_gpu && is_long) tuning.max_depth = kMaxDelayDepth;
  // With such short rounds, two groups fit the 64 KiB of local memory of AMD's compute units, and one the 32 KiB that
  // OpenCL promises.
  if (device.type == opencl::DeviceType::kGpu && !device.is_by("nvidia")) tuning.round /= 2;
  // Each of these halves the buffers that it governs. Together they start near 350 MiB.
  constexpr std::uint64_t kFullNeed = 350 << 20;
  const std::uint64_t budget =
      std::min({kFullNeed, device.global_memory / 4, 2 * device.largest_buffer}) >> 2 * target.shortages;
  for (std::uint64_t need = kFullNeed; need > budget && tuning.queue_bits > 16; need /= 2) {
    --tuning.piece_bits;
    --tuning.queue_bits;
    --tuning.max_depth;
  }
  // BOINC bounds a task's share of the host's memory, which a unit states without knowing the device.
  const bool has_own_memory = device.type == opencl::DeviceType::kGpu && !device.shares_host_memory;
  if (goal != Goal::kDelay && has_own_memory && target.shortages == 0) {
    const std::uint64_t all = std::min(std::uint64_t{2} << 30, device.global_memory / 4);
    deepen_lookahead(tuning, count, std::min(all - std::min(all, kFullNeed), device.largest_buffer));
  }
  return tuning;
}

}  // namespace burro::collatz
