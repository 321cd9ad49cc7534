#include "kernels/collatz/delay/windows.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

namespace burro::collatz {
namespace {

constexpr double kLog2Of3 = 1.584962500721156;

struct Stage {
  unsigned jumps;
  unsigned shrink;
  // A path lands less than 1.5^c beyond its window. With c up to this, that cannot wrap the bits that the sift keeps.
  unsigned odd_step_limit = std::numeric_limits<unsigned>::max();
};

std::array<Stage, kStages> stages(const Tuning& tuning) {
  const auto later = [&](unsigned count) {
    return Stage{tuning.second_jumps + count * tuning.later_jumps, tuning.second_shrink + count * tuning.later_shrink};
  };
  return {{{tuning.first_jumps, tuning.first_shrink, 54},
           {tuning.second_jumps, tuning.second_shrink, 108},
           later(1),
           later(2),
           later(3)}};
}

// The +1s of a path carry it a little past n 3^c / 2^K: further than t with odds near 1 / t. A miss costs time only.
double slack(std::uint64_t count) { return 1 + std::sqrt(static_cast<double>(count)) / 64; }

void append_window(Windows& windows, unsigned slot, const BigInt& base, u32 size, u32& entry_count) {
  const u64 origin = low_64_bits(base) - entry_count;
  to_limbs(base, windows.bases[slot]);
  windows.origins[0][slot] = static_cast<u32>(origin);
  windows.origins[1][slot] = static_cast<u32>(origin >> 32);
  windows.firsts[slot] = entry_count;
  entry_count += size;
  windows.ends[slot] = entry_count;
}

}  // namespace

Windows plan_windows(const Piece& piece, unsigned depth, const Tuning& tuning) {
  Windows windows{};
  u32 entry_count = kNoEntry + 1;
  for (unsigned index = 0; const Stage& stage : stages(tuning)) {
    const unsigned steps = depth + stage.jumps * kJumpSteps;
    const unsigned most = std::min(stage.odd_step_limit, static_cast<unsigned>((steps - stage.shrink) / kLog2Of3));
    windows.steps[index] = steps;
    windows.most_odd_steps[index] = most;
    windows.stage_firsts[index] = entry_count;
    BigInt scaled_first = piece.first * pow(BigInt{3}, most);
    double length = static_cast<double>(piece.count) * std::exp2(most * kLog2Of3 - steps);
    for (unsigned fewer = 0; fewer <= most && fewer + 1 < kWindowsPerStage; ++fewer, scaled_first /= 3U, length /= 3) {
      append_window(windows, index * kWindowsPerStage + fewer, scaled_first >> steps,
                    static_cast<u32>(length + slack(piece.count)), entry_count);
    }
    ++index;
  }
  windows.stage_firsts[kStages] = entry_count;
  return windows;
}

std::uint64_t most_window_entries(std::uint64_t count, const Tuning& tuning) {
  auto entries = static_cast<std::uint64_t>(slack(count) + 1) * kWindowCount;
  // Each window of a stage is a third as long as the one before.
  for (const Stage& stage : stages(tuning)) entries += ((count >> stage.shrink) + 1) * 3 / 2;
  return entries;
}

}  // namespace burro::collatz
