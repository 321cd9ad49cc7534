// The paths of walk.cl in 64-bit words, for the CPU engine. LIMBS is even. One multiplication takes a whole word,
// and the lanes are only interleaved, which hides the wait for each entry of the jump table.

static constexpr int kWords = LIMBS / 2;

struct Paths {
  ulong words[LANES][kWords];
  uint odd_steps[LANES];
  uint lost[LANES];
};

INLINE uint limb_of(const Paths* paths, int limb, uint lane) {
  return (uint)(paths->words[lane][limb / 2] >> limb % 2 * 32);
}

INLINE void set_path(Paths* paths, uint lane, const uint* x, int limbs, uint odd_steps) {
  FOR_EACH_LIMB(i, limbs) {
    if (i % 2 == 0) paths->words[lane][i / 2] = upsample(i + 1 < limbs ? x[(i + 1) % LIMBS] : 0, x[i]);
  }
  paths->odd_steps[lane] = odd_steps << kOddShift;
  paths->lost[lane] = 0;
}

// As jump() does in limbs.
INLINE uint jump_words(ulong* x, int words, uint entry, bool exact) {
  __extension__ using Product = unsigned __int128;
  const ulong multiplier = entry & kMultiplierMask;
  ulong carry = entry >> kJumpSteps;
  UNROLLED
  for (int i = 0; i < kWords; ++i) {
    if (i >= words) continue;
    const ulong high = (ulong)((Product)x[i] * multiplier >> 64);
    x[i] = x[i] * multiplier + carry;
    carry = high + (x[i] < carry);
  }
  UNROLLED
  for (int i = 0; i < kWords; ++i) {
    const ulong above = i + 1 < words ? x[(i + 1) % kWords] : exact ? carry : 0;
    if (i < words) x[i] = x[i] >> kJumpSteps | above << (64 - kJumpSteps);
  }
  return (uint)(carry >> kJumpSteps);
}

INLINE void walk(Paths* paths, int stage, JumpTable jumps) {
  const int jump_count = stage == 0 ? FIRST_JUMPS : SECOND_JUMPS;
  UNROLLED
  for (int j = 0; j < SECOND_JUMPS; ++j) {
    if (j >= jump_count) continue;
    const int needed = ((jump_count - j) * kJumpSteps + (stage == 0 ? 32 : 64) + 63) / 64;
    FOR_EACH_LANE(lane) {
      const uint entry = jumps[paths->words[lane][0] % kJumpCount];
      const uint overflow = jump_words(paths->words[lane], min(needed, kWords), entry, needed > kWords);
      if (needed > kWords) paths->lost[lane] |= overflow;
      paths->odd_steps[lane] += entry & kOddMask;
    }
  }
}
