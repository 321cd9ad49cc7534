#include "kernels/collatz/delay_windows.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace burro::collatz {
namespace {

constexpr double kLog2Of3 = 1.584962500721156;

struct Stage {
  unsigned jumps;
  unsigned shrink;
  // A path lands less than 1.5^c beyond its window. With c up to this, that cannot wrap the bits that the stage keeps.
  unsigned odd_step_limit;
};

std::array<Stage, 2> stages(const Tuning& tuning) {
  return {{{tuning.first_jumps, tuning.first_shrink, 54}, {tuning.second_jumps, tuning.second_shrink, 108}}};
}

// The +1s of a path carry it a little past n 3^c / 2^K: further than t with odds near 1 / t. A miss costs time only.
double slack(std::uint64_t count) { return 1 + std::sqrt(static_cast<double>(count)) / 64; }

}  // namespace

Windows plan_windows(const Piece& piece, unsigned depth, const Tuning& tuning) {
  Windows windows{};
  for (unsigned index = 0; const Stage& stage : stages(tuning)) {
    const unsigned steps = depth + stage.jumps * kJumpSteps;
    const unsigned most = std::min(stage.odd_step_limit, static_cast<unsigned>((steps - stage.shrink) / kLog2Of3));
    const unsigned fewest = most - std::min<unsigned>(most, kWindowsPerStage - 2);
    windows.most_odd_steps[index] = most;
    BigInt scaled_first = piece.first * pow(BigInt{3}, fewest);
    double length = static_cast<double>(piece.count) * std::exp2(fewest * kLog2Of3 - steps);
    for (unsigned c = fewest; c <= most; ++c, scaled_first *= 3U, length *= 3) {
      const unsigned slot = index * kWindowsPerStage + most - c;
      const BigInt base = scaled_first >> steps;
      to_limbs(base, windows.bases[slot]);
      windows.windows[slot].base = low_64_bits(base);
      windows.windows[slot].size = static_cast<u32>(length + slack(piece.count));
      windows.steps_taken[slot] = steps + c;
    }
    ++index;
  }
  for (Window& window : windows.windows) {
    window.first_entry = windows.entry_count;
    windows.entry_count += window.size;
  }
  return windows;
}

std::uint64_t most_window_entries(std::uint64_t count, const Tuning& tuning) {
  auto entries = static_cast<std::uint64_t>(slack(count) + 1) * kWindowCount;
  // Each window of a stage is a third as long as the one before.
  for (const Stage& stage : stages(tuning)) entries += ((count >> stage.shrink) + 1) * 3 / 2;
  return entries;
}

}  // namespace burro::collatz
