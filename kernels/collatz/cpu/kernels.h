// The search kernels, compiled as C++ for the CPU engine. A work-group is one work-item, so its barriers do nothing,
// and each thread has a queue and an outbox of its own, so it needs no atomics.
#pragma once

#include "kernels/collatz/cl/layout.h"

namespace burro::collatz {

// The work-items from `first` to before `end`, of a launch of `count`.
struct Items {
  u32 first;
  u32 end;
  u32 count;
};

// The parts of a Tuning that are compiled in.
struct SiftShape {
  unsigned round;
  unsigned blocks_per_item;
  unsigned first_jumps;
  unsigned second_jumps;
};
inline constexpr SiftShape kDelayShape{32, 128, 5, 12};
inline constexpr SiftShape kDescentShape{16, 4096, 6, 13};

// Each takes the arguments of the kernel of its name.
struct Sifts {
  using DelaySift = void (*)(Items, const DelayParams*, const u32*, const Residue*, const u16*, u64*, Outbox*);
  using DescentSift = void (*)(Items, const DescentParams*, const u32*, const Residue*, const u64*, u64*, Outbox*);

  DelaySift (*sift_delays)(unsigned limbs);
  DescentSift sift_paths;
  DescentSift sift_glides;  // the same kernel, without WATCHES_PEAKS
};

struct WholePaths {
  void (*fill_windows)(Items, u32, const DelayParams*, const u32*, const u16*, u16*);
  void (*finish_delays)(Items, const DelayParams*, const u32*, const u16*, const u16*, const u64*, Outbox*);
  void (*list_survivors)(Items, u32, u32, u32, u32*, Residue*);
  void (*fill_lookahead)(Items, LookaheadPart, const u32*, u64*);
  void (*finish_paths)(Items, const DescentParams*, const u32*, const u64*, Outbox*);
  void (*finish_glides)(Items, const DescentParams*, const u32*, const u64*, Outbox*);
};

// Whole paths take unequal times, so vectors are of no use to them, and one build serves every instruction set.
WholePaths whole_paths(unsigned limbs);

}  // namespace burro::collatz
