// Arithmetic on values of 32-bit limbs, least significant first.
//
// Defines     LIMBS is the longest value of the program. Loops run to it and test their real length inside, so that
//             every compiler unrolls them and keeps the limbs in registers.
//             INLINE_PTX uses NVIDIA's instructions that pass a carry on, which OpenCL C cannot express.

#ifdef __OPENCL_VERSION__
#define UNROLLED _Pragma("unroll")
#endif
#define INLINE static inline __attribute__((always_inline))
#define LIMBS_FOR(bits) (((bits) + 31) / 32)
#define FOR_EACH_LIMB(i, count) UNROLLED for (int i = 0; i < LIMBS; ++i) if (i < (count))

// multiply_add(): x = x * multiplier + addend. Returns what did not fit in the limbs.
// add():          x += addend, modulo two or more limbs.
// add_product():  x += y * factor, modulo the limbs.
#if INLINE_PTX
#define CHAINED(instruction, sum, a, b) __asm__ volatile(instruction : "+r"(sum) : "r"(a), "r"(b))

// The products of the odd limbs do not overlap, and nor do those of the even ones, so one chain adds them all.
INLINE uint multiply_add(uint* x, int limbs, uint multiplier, uint addend) {
  uint sum[LIMBS + 1] = {addend};
  FOR_EACH_LIMB(i, limbs) {
    if (i % 2 == 0) continue;
    sum[i] = x[i] * multiplier;
    sum[i + 1] = mul_hi(x[i], multiplier);
  }
  CHAINED("mad.lo.cc.u32 %0, %1, %2, %0;", sum[0], x[0], multiplier);
  FOR_EACH_LIMB(i, limbs) {
    if (i % 2 != 0) continue;
    if (i > 0) CHAINED("madc.lo.cc.u32 %0, %1, %2, %0;", sum[i], x[i], multiplier);
    CHAINED("madc.hi.cc.u32 %0, %1, %2, %0;", sum[i + 1], x[i], multiplier);
  }
  uint above = 0;
  FOR_EACH_LIMB(i, limbs) {
    x[i] = sum[i];
    above = sum[i + 1];
  }
  if (limbs % 2 == 0) CHAINED("addc.u32 %0, %0, %1;", above, 0, 0);
  return above;
}

INLINE void add(uint* x, int limbs, ulong addend) {
  CHAINED("add.cc.u32 %0, %0, %1;", x[0], (uint)addend, 0);
  FOR_EACH_LIMB(i, limbs) {
    if (i > 0) CHAINED("addc.cc.u32 %0, %0, %1;", x[i], i == 1 ? (uint)(addend >> 32) : 0, 0);
  }
}

// One chain for the even limbs of y, and one for the odd.
INLINE void add_product(uint* x, int limbs, const uint* y, int y_limbs, uint factor) {
  UNROLLED
  for (int first = 0; first < 2; ++first) {
    FOR_EACH_LIMB(i, limbs) {
      if (i < first) continue;
      const int from = i - (i - first) % 2;
      if (from >= y_limbs) {
        CHAINED("addc.cc.u32 %0, %0, %1;", x[i], 0, 0);
      } else if (i == first) {
        CHAINED("mad.lo.cc.u32 %0, %1, %2, %0;", x[i], y[from], factor);
      } else if (i == from) {
        CHAINED("madc.lo.cc.u32 %0, %1, %2, %0;", x[i], y[from], factor);
      } else {
        CHAINED("madc.hi.cc.u32 %0, %1, %2, %0;", x[i], y[from], factor);
      }
    }
  }
}
#else
INLINE void add_product(uint* x, int limbs, const uint* y, int y_limbs, uint factor) {
  ulong sum = 0;
  FOR_EACH_LIMB(i, limbs) {
    sum = (sum >> 32) + x[i] + (i < y_limbs ? (ulong)y[i] * factor : 0);
    x[i] = (uint)sum;
  }
}

INLINE uint multiply_add(uint* x, int limbs, uint multiplier, uint addend) {
  FOR_EACH_LIMB(i, limbs) {
    const ulong product = (ulong)x[i] * multiplier + addend;
    x[i] = (uint)product;
    addend = (uint)(product >> 32);
  }
  return addend;
}

INLINE void add(uint* x, int limbs, ulong addend) {
  const ulong sum = ((ulong)x[1] << 32 | x[0]) + addend;
  x[0] = (uint)sum;
  x[1] = (uint)(sum >> 32);
  uint carry = sum < addend;
  FOR_EACH_LIMB(i, limbs) {
    if (i < 2) continue;
    x[i] += carry;
    carry = x[i] < carry;
  }
}
#endif

// x = base + addend, modulo the limbs.
INLINE void load(uint* x, int limbs, global const uint* base, ulong addend) {
  FOR_EACH_LIMB(i, limbs) x[i] = base[i];
  add(x, limbs, addend);
}

// As add_product(), with y in global memory.
INLINE void add_table_product(uint* x, int limbs, global const uint* table, int table_limbs, uint factor) {
  uint y[LIMBS];
  FOR_EACH_LIMB(i, table_limbs) y[i] = table[i];
  add_product(x, limbs, y, table_limbs, factor);
}

// The 32 bits of the pair (high, low) that begin at bit `shift`, which is below 32.
INLINE uint bits_from(uint low, uint high, uint shift) { return (uint)(upsample(high, low) >> shift % 32); }

// Clears the highest bit that is set, and returns its position.
INLINE uint take_bit(uint* bits) {
#if INLINE_PTX
  uint position;
  __asm__("bfind.u32 %0, %1;" : "=r"(position) : "r"(*bits));
#else
  const uint position = 31 - clz(*bits);
#endif
  *bits ^= 1u << position;
  return position;
}
