// Arithmetic on values of 32-bit limbs, least significant first.
//
// Defines     LIMBS is the longest value of the program. Loops run to it and test their real length inside, so that
//             every compiler unrolls them and keeps the limbs in registers.
//             LOCAL_JUMPS copies the jump table to local memory.

#ifdef __OPENCL_VERSION__
#define UNROLLED _Pragma("unroll")
#endif
#define INLINE static inline __attribute__((always_inline))
#define LIMBS_FOR(bits) (((bits) + 31) / 32)
#define FOR_EACH_LIMB(i, count) UNROLLED for (int i = 0; i < LIMBS; ++i) if (i < (count))

// The table is ready after the next barrier.
#if LOCAL_JUMPS
typedef local const uint* JumpTable;
#define LOAD_JUMP_TABLE(name, source) \
  local uint name[kJumpCount];        \
  for (uint i = get_local_id(0); i < kJumpCount; i += get_local_size(0)) name[i] = source[i]
#else
#if LANES > 1 && defined(__OPENCL_VERSION__)
typedef global const volatile uint* JumpTable;  // keeps a vector's loads apart: AMD's CPUs gather them more slowly
#else
typedef global const uint* JumpTable;
#endif
#define LOAD_JUMP_TABLE(name, source) JumpTable name = source
#endif

INLINE uint jump_entry(const uint* x, JumpTable jumps) { return jumps[x[0] & (kJumpCount - 1)]; }

INLINE uint odd_steps_of(uint entry) { return (entry & kOddMask) >> kOddShift; }

typedef struct {
  uint steps;
  uint odd_steps;
} Dip;

INLINE Dip dip_of_jump(const uint* x, global const uint* jump_table) {
  const uint entry = jump_table[kDipTable + x[0] % kJumpCount];
  const Dip dip = {entry >> kOddShift, entry & kMultiplierMask};
  return dip;
}

// x becomes T^12(x). If `exact`, returns what did not fit in the limbs. If not, x holds only the low bits of a value,
// and 12 fewer of them are right afterwards.
INLINE uint jump(uint* x, int limbs, uint entry, bool exact) {
  const uint multiplier = entry & kMultiplierMask;
  uint carry = entry >> kJumpSteps;
  FOR_EACH_LIMB(i, limbs) {
    const ulong product = (ulong)x[i] * multiplier + carry;
    x[i] = (uint)product;
    carry = (uint)(product >> 32);
  }
  FOR_EACH_LIMB(i, limbs) {
    const uint above = i + 1 < limbs ? x[(i + 1) % LIMBS] : exact ? carry : 0;
    x[i] = x[i] >> kJumpSteps | above << (32 - kJumpSteps);
  }
  return carry >> kJumpSteps;
}

INLINE ulong low_64_bits(const uint* x) { return (ulong)x[1] << 32 | x[0]; }

// x += addend, modulo two or more limbs.
INLINE void add(uint* x, int limbs, ulong addend) {
  const ulong sum = low_64_bits(x) + addend;
  x[0] = (uint)sum;
  x[1] = (uint)(sum >> 32);
  uint carry = sum < addend;
  FOR_EACH_LIMB(i, limbs) {
    if (i < 2) continue;
    x[i] += carry;
    carry = x[i] < carry;
  }
}

// x = base + addend, modulo the limbs.
INLINE void load(uint* x, int limbs, global const uint* base, ulong addend) {
  FOR_EACH_LIMB(i, limbs) x[i] = base[i];
  add(x, limbs, addend);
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

// Clears the highest bit that is set, and returns its position.
INLINE uint take_bit(uint* bits) {
  const uint position = 31 - clz(*bits);
  *bits ^= 1u << position;
  return position;
}
