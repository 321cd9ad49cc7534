// Steps along a path, singly and in jumps of 12 steps. layout.h has the format of the jumps' table.
//
// Defines     LOCAL_JUMPS copies the tables of jumps and dips to local memory.

// A table is ready after the next barrier.
#if LOCAL_JUMPS
typedef local const uint* JumpTable;
typedef local const uchar* DipTable;
// In wide loads, because a group does nothing else while it waits for each.
#define COPY_TO_LOCAL(name, source, words)                                      \
  local uint name[words] __attribute__((aligned(32)));                          \
  for (uint i = get_local_id(0); i < (words) / 8; i += (uint)get_local_size(0)) \
  ((local uint8*)name)[i] = ((global const uint8*)(source))[i]
#define LOAD_JUMP_TABLE(name, source) COPY_TO_LOCAL(name, source, kJumpCount)
#define LOAD_DIP_TABLE(name, source)                                \
  COPY_TO_LOCAL(name##_words, source + kJumpCount, kJumpCount / 4); \
  DipTable name = (DipTable)name##_words
#else
#if LANES > 1 && defined(__OPENCL_VERSION__)
typedef global const volatile uint* JumpTable;  // keeps a vector's loads apart: AMD's CPUs gather them more slowly
#else
typedef global const uint* JumpTable;
#endif
typedef global const uchar* DipTable;
#define LOAD_JUMP_TABLE(name, source) JumpTable name = source
#define LOAD_DIP_TABLE(name, source) DipTable name = (DipTable)(source + kJumpCount)
#endif

INLINE uint jump_entry(const uint* x, JumpTable jumps) { return jumps[x[0] & (kJumpCount - 1)]; }

INLINE uint odd_steps_of(uint entry) { return (entry & kOddMask) >> kOddShift; }

// The lowest point within a jump.
typedef struct {
  uint steps;
  uint odd_steps;
} Dip;

INLINE Dip dip_of_jump(const uint* x, DipTable dips) {
  const uint entry = dips[x[0] % kJumpCount];
  const Dip dip = {entry / kDipRadix, entry % kDipRadix};
  return dip;
}

// Left to itself, NVIDIA's compiler shifts once more for the next jump's entry, on the busier of its two pipes.
INLINE uint lowest_after_jump(uint low, uint high) {
#if INLINE_PTX
  __asm__("shf.r.clamp.b32 %0, %0, %1, %2;" : "+r"(low) : "r"(high), "r"(kJumpSteps));
  return low;
#else
  return low >> kJumpSteps | high << (32 - kJumpSteps);
#endif
}

// x becomes T^12(x). If `exact`, returns what did not fit in the limbs. If not, x holds only the low bits of a value,
// and 12 fewer of them are right afterwards.
INLINE uint jump(uint* x, int limbs, uint entry, bool exact) {
  const uint carry = multiply_add(x, limbs, entry & kMultiplierMask, entry >> kJumpSteps);
  FOR_EACH_LIMB(i, limbs) {
    const uint above = i + 1 < limbs ? x[(i + 1) % LIMBS] : exact ? carry : 0;
    x[i] = i == 0 ? lowest_after_jump(x[0], above) : x[i] >> kJumpSteps | above << (32 - kJumpSteps);
  }
  return carry >> kJumpSteps;
}

// The low limbs of T^depth(n), for the start n that `residue` stands for in `block`.
INLINE void load_after_sieve(uint* x, int limbs, global const PieceParams* params, Residue residue, uint block) {
  load(x, limbs, params->scaled_origin[residue.odd_steps],
       params->powers_of_three[residue.odd_steps] * block + residue.value);
}

// One step. Returns 1 if it was odd.
INLINE uint single_step(ulong* x) {
  const uint odd = *x & 1;
  *x = (*x >> 1) + (odd ? *x + 1 : 0);
  return odd;
}
