// Finds a start's delay in a stage's windows, after a fixed number of jumps.
//
// Maths       After K steps, c of them odd, a start n has become n 3^c / 2^K + e, with 0 <= e < 1.5^c. For most starts
//             3^c / 2^K is tiny, so they land in a few short windows whose delays fill_windows has worked out.
//             A value's low bits give its place in its window: the host only makes windows in which that place is
//             below 2^32 (first stage) or 2^64 (second stage), however large e is.
// Invariants  A jump spends 12 low bits, so the limbs shrink as the stage goes on. Where LIMBS holds fewer bits than
//             are still needed, it holds the whole value, and a path that outgrows it finds no delay.
// Defines     FIRST_JUMPS, SECOND_JUMPS: of each stage. LANES: paths that a CPU walks as one vector; 1 on a GPU.

#ifndef __OPENCL_VERSION__
#define FOR_EACH_LANE(lane) UNROLLED for (uint lane = 0; lane < LANES; ++lane)
#elif LANES > 1
#define PRAGMA(text) _Pragma(#text)
#define FOR_EACH_LANE(lane)                                                          \
  PRAGMA(clang loop vectorize(assume_safety) vectorize_width(LANES) unroll(disable)) \
  for (uint lane = 0; lane < LANES; ++lane)
#else
#define FOR_EACH_LANE(lane) for (uint lane = 0; lane < 1; ++lane)
#endif

// Whether a lane is in use, given that the first is.
#define IS_BELOW(index, count) (LANES == 1 || (index) < (count))

#define FIRST_NEEDED LIMBS_FOR(FIRST_JUMPS* kJumpSteps + 32)
#define FIRST_LIMBS (FIRST_NEEDED < LIMBS ? FIRST_NEEDED : LIMBS)

#ifdef __OPENCL_VERSION__
// A few paths that have left the sieve, side by side.
typedef struct {
  uint limbs[LIMBS][LANES];  // their low bits
  uint odd_steps[LANES];     // times 2^kOddShift
  uint lost[LANES];          // not zero if bits that are still needed did not fit
} Paths;

INLINE void set_path(Paths* paths, uint lane, const uint* x, int limbs, uint odd_steps) {
  FOR_EACH_LIMB(i, limbs) paths->limbs[i][lane] = x[i];
  paths->odd_steps[lane] = odd_steps << kOddShift;
  paths->lost[lane] = 0;
}

INLINE void walk(Paths* paths, int stage, JumpTable jumps) {
  const int jump_count = stage == 0 ? FIRST_JUMPS : SECOND_JUMPS;
  const int place_bits = stage == 0 ? 32 : 64;
  UNROLLED
  for (int j = 0; j < SECOND_JUMPS; ++j) {
    if (j >= jump_count) continue;
    const int needed = LIMBS_FOR((jump_count - j) * kJumpSteps + place_bits);
    const int limbs = needed < LIMBS ? needed : LIMBS;
    uint entries[LANES];
    UNROLLED
    for (uint lane = 0; lane < LANES; ++lane) entries[lane] = jumps[paths->limbs[0][lane] % kJumpCount];
    FOR_EACH_LANE(lane) {
      uint x[LIMBS];
      FOR_EACH_LIMB(i, limbs) x[i] = paths->limbs[i][lane];
      const uint overflow = jump(x, limbs, entries[lane], needed > LIMBS);
      if (needed > LIMBS) paths->lost[lane] |= overflow;
      paths->odd_steps[lane] += entries[lane] & kOddMask;
      FOR_EACH_LIMB(i, limbs) paths->limbs[i][lane] = x[i];
    }
  }
}

INLINE uint limb_of(const Paths* paths, int limb, uint lane) { return paths->limbs[limb][lane]; }
#else
#include "kernels/collatz/cl/delay/wide_walk.h"
#endif

// The delay of a walked path's start, or kUnknownDelay.
INLINE uint look_up(const Paths* paths, uint lane, int stage, global const Windows* windows,
                    global const ushort* delays) {
  const uint slot = window_slot(windows, stage, paths->odd_steps[lane] >> kOddShift);
  const uint low = limb_of(paths, 0, lane);
  const uint origin = windows->origins[0][slot];
  const ulong entry =
      stage == 0 ? low - origin : upsample(limb_of(paths, 1, lane), low) - upsample(windows->origins[1][slot], origin);
  return delays[entry < windows->ends[slot] && paths->lost[lane] == 0 ? (uint)entry : (uint)kNoEntry];
}
