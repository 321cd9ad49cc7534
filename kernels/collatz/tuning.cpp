#include "kernels/collatz/tuning.h"

#include <algorithm>
#include <bit>

#include "kernels/collatz/cpu/kernels.h"
#include "kernels/collatz/method.h"
#include "kernels/collatz/tables.h"

namespace burro::collatz {
namespace {

// What the buffers take, but for a longer look-ahead: with the usual tables, and with the largest of `delay`.
constexpr std::uint64_t kUsualNeed = 350 << 20;
constexpr std::uint64_t kLargeNeed = 600 << 20;

bool is_gpu(const Target& target) { return target.device && target.device->type == DeviceType::kGpu; }

std::uint64_t room_on(const DeviceInfo& device) {
  return std::min({std::uint64_t{2} << 30, device.global_memory / 4, 2 * device.largest_buffer});
}

// Fits a GPU's usual settings to the target's type and memory.
Tuning fitted(Tuning tuning, const Target& target) {
  if (!is_gpu(target)) {
    tuning.group_size = target.cpu ? 1 : 16;
    tuning.local_jumps = 0;
    tuning.unroll = 1;
  }
  if (!target.device) return tuning;
  const DeviceInfo& device = *target.device;
  if (device.nvidia_capability >= 35) tuning.inline_ptx = 1;
  // With such short rounds, two groups fit the 64 KiB of local memory of AMD's compute units, and one the 32 KiB that
  // OpenCL promises.
  if (is_gpu(target) && !device.is_by("nvidia")) tuning.round = tuning.short_round;
  // Each of these halves the buffers that it governs.
  const std::uint64_t budget = std::min(kUsualNeed, room_on(device)) >> 2 * target.shortages;
  for (std::uint64_t need = kUsualNeed; need > budget && tuning.queue_bits > 16; need /= 2) {
    --tuning.piece_bits;
    --tuning.queue_bits;
    --tuning.max_depth;
    tuning.lookahead_kib /= 2;
  }
  return tuning;
}

// BOINC bounds a task's share of the host's memory, which a unit states without knowing the device.
bool has_memory_to_spare(const Target& target) {
  return is_gpu(target) && !target.device->shares_host_memory && room_on(*target.device) >= kUsualNeed &&
         target.shortages == 0;
}

// Only such a device has the long pieces in which the deepest sieves pay.
bool takes_largest_tables(const Target& target) {
  return has_memory_to_spare(target) && target.device->standard_units() >= 64 && !target.gentle &&
         room_on(*target.device) >= kLargeNeed;
}

// Each doubling of the look-ahead strikes out about 4% of the starts that are left. It gets at most one bit for 2^16
// starts, so that filling it stays a small part of the work.
void deepen_lookahead(Tuning& tuning, const DeviceInfo& device, std::uint64_t count) {
  const std::uint64_t bytes = std::min({room_on(device) - kUsualNeed, device.largest_buffer - (1 << 20), count >> 19});
  tuning.lookahead_kib = std::max(tuning.lookahead_kib, static_cast<unsigned>(bytes >> 10));
}

// What the three goals that share sift_paths have in common.
Tuning sift_tuning(const Target& target) {
  Tuning tuning{
      .round = 19, .short_round = 7, .unroll = 1, .blocks_per_item = 8192, .first_jumps = 7, .second_jumps = 13};
  if (!target.cpu) return tuning;
  tuning.first_jumps = kDescentShape.first_jumps;
  tuning.second_jumps = kDescentShape.second_jumps;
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
  return target.is_twin() ? Tuning{} : method_of(goal).tuning(target, count, segments);
}

Tuning delay_tuning(const Target& target, std::uint64_t count, std::uint32_t segments) {
  Tuning tuning;
  // A CPU's launches are a thousand times shorter, and so are the tables that pay for themselves.
  if (!is_gpu(target)) {
    tuning.lanes = 16;
    tuning.max_depth = 20;
    tuning.piece_bits = 30;
    tuning.first_shrink = 8;
  }
  // The CPU engine has no vectors of starts to fill, so deeper sieves and larger windows pay.
  if (target.cpu) {
    tuning.first_jumps = kDelayShape.first_jumps;
    tuning.second_jumps = kDelayShape.second_jumps;
    tuning.blocks_per_item = kDelayShape.blocks_per_item;
    tuning.depth_step = 1;
    tuning.block_bits = 5;
    tuning.first_shrink = 6;
    tuning.second_shrink = 8;
  }
  tuning = fitted(tuning, target);
  if (!takes_largest_tables(target) || count >> 42 == 0 || count / segments >> 34 == 0) return tuning;
  tuning.max_depth = kMaxDelayDepth;
  // Each piece costs the host the same, so longer ones halve its share. The other settings suit those pieces.
  ++tuning.piece_bits;
  ++tuning.queue_bits;
  tuning.unroll = 8;
  tuning.blocks_per_item = 512;
  tuning.later_jumps = 5;
  tuning.later_shrink = 2;
  return tuning;
}

Tuning descent_tuning(const Target& target, std::uint64_t count, std::uint32_t segments) {
  Tuning tuning = sift_tuning(target);
  tuning.max_depth = is_gpu(target) ? 28 : 24;
  tuning.depth_step = 4;
  tuning.block_bits = 8;
  tuning.piece_bits = 42;
  tuning.queue_bits = 25;
  tuning.lookahead_kib = is_gpu(target) ? 24 << 10 : 2 << 10;
  tuning = fitted(tuning, target);
  const std::uint64_t segment = count / segments;
  if (!has_memory_to_spare(target) || tuning.depth_for(segment) != tuning.max_depth) return tuning;
  // A branch should have a span's starts in a piece, which a fast GPU's launch holds 2^41 of.
  const unsigned piece_bits =
      std::min(static_cast<unsigned>(std::bit_width(segment)) - 1, takes_largest_tables(target) ? 41U : 38U);
  tuning.split = std::min(piece_bits - tuning.max_depth - tuning.block_bits, 4U);
  deepen_lookahead(tuning, *target.device, count);
  return tuning;
}

Tuning part_tuning(const Target& target, std::uint64_t count, std::uint32_t /*segments*/) {
  Tuning tuning = sift_tuning(target);
  if (!target.cpu) tuning.second_jumps = 15;
  tuning.short_round = 5;                         // those jumps need another limb of each span in local memory
  if (target.cpu) tuning.least_blind_rise = ~0U;  // its sift is compiled in, and watches
  tuning.split = target.cpu ? kDescentShape.split : unsigned{kMaxSplit};
  if (is_gpu(target)) tuning.words = 4;  // so that a class of 2^12 starts fills 32 branches
  tuning.piece_bits = is_gpu(target) ? 23 : 20;
  tuning.queue_bits = is_gpu(target) ? 24 : 22;
  tuning.host_piece = 2;
  // A CPU fills its look-ahead a thousand times more slowly.
  tuning.lookahead_kib =
      static_cast<unsigned>(std::clamp<std::uint64_t>(count >> 26, 16, is_gpu(target) ? 64 << 10 : 16 << 10));
  tuning = fitted(tuning, target);
  if (has_memory_to_spare(target)) deepen_lookahead(tuning, *target.device, count);
  return tuning;
}

}  // namespace burro::collatz
