#include "kernels/collatz/tuning.h"

#include <algorithm>

#include "kernels/collatz/cpu/kernels.h"
#include "kernels/collatz/tables.h"

namespace burro::collatz {
namespace {

Tuning tuning_for_gpu(Goal goal) {
  if (goal == Goal::kDelay) return {};
  return {.round = 16,
          .unroll = 1,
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

// What the buffers take, but for a longer look-ahead: with the usual tables, and with the largest.
constexpr std::uint64_t kUsualNeed = 350 << 20;
constexpr std::uint64_t kLargeNeed = 600 << 20;

// A sieve two bits deeper gains 7%, but only pays in the longest pieces, and if the range repays building it.
bool repays_largest_tables(Goal goal, std::uint64_t count, std::uint32_t segments) {
  const bool is_delay = goal == Goal::kDelay;
  return count >> (is_delay ? 42 : 48) != 0 && count / segments >> (is_delay ? 34 : 41) != 0;
}

void take_largest_tables(Goal goal, Tuning& tuning) {
  tuning.max_depth = goal == Goal::kDelay ? kMaxDelayDepth : unsigned{kMaxDepth};
  if (goal != Goal::kDelay) return;
  // Each piece costs the host the same, so longer ones halve its share. The other settings suit those pieces.
  ++tuning.piece_bits;
  ++tuning.queue_bits;
  tuning.unroll = 8;
  tuning.blocks_per_item = 512;
  tuning.later_jumps = 5;
  tuning.later_shrink = 2;
}

// Each doubling of the look-ahead strikes out about 5% of the starts that are left. It gets at most one bit for 2^16
// starts, so that filling it stays a small part of the work.
void deepen_lookahead(Tuning& tuning, std::uint64_t count, std::uint64_t most_bytes) {
  constexpr unsigned kMostBits = 12;
  const std::uint64_t room = std::min(most_bytes, count >> 19);
  while (tuning.lookahead_bits < kMostBits &&
         sizeof(u64) * DescentSieve{tuning.max_depth, tuning.lookahead_bits + 1}.all_words() <= room)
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
  const DeviceInfo& device = *target.device;
  const bool is_gpu = device.type == DeviceType::kGpu;
  Tuning tuning = is_gpu ? tuning_for_gpu(goal) : tuning_for_cpu(goal);
  if (device.nvidia_capability >= 35) tuning.inline_ptx = 1;
  // With such short rounds, two groups fit the 64 KiB of local memory of AMD's compute units, and one the 32 KiB that
  // OpenCL promises.
  if (is_gpu && !device.is_by("nvidia")) tuning.round /= 2;
  // Each of these halves the buffers that it governs.
  const std::uint64_t room = std::min({std::uint64_t{2} << 30, device.global_memory / 4, 2 * device.largest_buffer});
  const std::uint64_t budget = std::min(kUsualNeed, room) >> 2 * target.shortages;
  for (std::uint64_t need = kUsualNeed; need > budget && tuning.queue_bits > 16; need /= 2) {
    --tuning.piece_bits;
    --tuning.queue_bits;
    --tuning.max_depth;
  }
  // BOINC bounds a task's share of the host's memory, which a unit states without knowing the device.
  if (!is_gpu || device.shares_host_memory || budget < kUsualNeed) return tuning;
  const bool has_long_pieces = device.standard_units() >= 64 && !target.gentle;
  const bool is_large = has_long_pieces && room >= kLargeNeed && repays_largest_tables(goal, count, segments);
  if (is_large) take_largest_tables(goal, tuning);
  if (goal != Goal::kDelay && tuning.depth_for(count / segments) == tuning.max_depth)
    deepen_lookahead(tuning, count, std::min(room - (is_large ? kLargeNeed : kUsualNeed), device.largest_buffer));
  return tuning;
}

}  // namespace burro::collatz
