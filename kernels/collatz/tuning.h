// The settings of the Collatz kernels. They change the speed and the memory used, and never a result.
#pragma once

#include <cstdint>

#include "kernels/collatz/goal.h"
#include "kernels/device/target.h"

namespace burro::collatz {

struct Tuning {
  unsigned group_size = 256;  // at most; the device may allow fewer
  unsigned local_jumps = 1;   // 1: keep the jump table in local memory
  unsigned inline_ptx = 0;    // 1: use NVIDIA's own instructions
  unsigned round = 32;        // starts that a work-item sifts between barriers
  unsigned short_round = 16;  // the same, on a GPU with less local memory
  unsigned lanes = 1;         // delay: starts that it sifts as one vector; divides `round`
  unsigned unroll = 4;        // of the loop over a round
  unsigned blocks_per_item = 128;
  unsigned first_jumps = 5;  // of the sift's two stages
  unsigned second_jumps = 12;

  // A piece of 2^b starts gets a sieve of at most b - block_bits bits: max_depth, less a multiple of depth_step.
  unsigned max_depth = 22;
  unsigned depth_step = 2;
  unsigned block_bits = 7;

  unsigned piece_bits = 32;  // the longest piece, in starts or in classes
  unsigned queue_bits = 24;  // the most starts of a piece that may be deferred
  unsigned host_piece = 32;  // a piece this short is not worth a launch

  // Whole paths get this many bits for every 100 of their start. 3n + 1 on a run of ones takes 159.
  unsigned growth_percent = 160;

  // Delay: the largest window of each stage is 2^this times shorter than the piece.
  unsigned first_shrink = 7;
  unsigned second_shrink = 9;
  // Each later stage is this many jumps on from the one before, and this many bits shorter.
  unsigned later_jumps = 7;
  unsigned later_shrink = 3;

  // The other goals: the deepest sieve's classes are split into branches by up to so many steps, and its look-ahead has
  // about this size. A work-item reads so many words of it, of 32 starts each, at a time.
  unsigned split = 0;
  unsigned lookahead_kib = 0;
  unsigned words = 8;
  // Verify: from this min_rise on, the sift's first stage need not watch peaks, since few paths begin high enough.
  unsigned least_blind_rise = 48;

  [[nodiscard]] std::uint64_t lookahead_bytes() const { return std::uint64_t{lookahead_kib} << 10; }
  [[nodiscard]] unsigned depth_for(std::uint64_t count) const;
  [[nodiscard]] unsigned shallower(unsigned depth) const;
};

// Suits the device's type, and stays within a quarter of its memory. A very long range gets larger tables.
Tuning default_tuning(Goal goal, const Target& target, std::uint64_t count = 0, std::uint32_t segments = 1);

// The same, of `delay`, of `converge` and `glide`, and of `verify`.
Tuning delay_tuning(const Target& target, std::uint64_t count, std::uint32_t segments);
Tuning descent_tuning(const Target& target, std::uint64_t count, std::uint32_t segments);
Tuning part_tuning(const Target& target, std::uint64_t count, std::uint32_t segments);

}  // namespace burro::collatz
