// The types and functions in which the training kernels are written. kernels/nn/twin/dialect.h and cpu/dialect.h define
// them for C++ too, so each formula is written once, for the devices, the twin and the CPU engine.
//
// A lane is the work for one value, or one sum, of an op. A lane kernel says what one lane does, and shares no memory
// between lanes. A Real holds LANES floats, and a Word as many 32-bit integers. A quad is four neighbouring floats.
//
// Defines  LANES: a work-item handles this many neighbouring values, as one vector. No result depends on it.
//          HALVES: 1 if the op's batches hold bf16, which is the upper half of a float.
//          NVIDIA_CAPABILITY: the device's, if it has one. HELPERS_ONLY: a tiled kernel wants the files' functions, and
//          not their kernels.
#pragma OPENCL FP_CONTRACT OFF

// A lane kernel works on vectors of LANES values, or is only ever built with one lane.
#ifdef PRODUCER  // measure_tiled.cl calls it, and says which lanes to do
#define VECTOR_KERNEL static inline
#define OWN_LANE 0
#elif defined(HELPERS_ONLY)
#define VECTOR_KERNEL static inline
#define OWN_LANE 0
#else
#define VECTOR_KERNEL kernel
#define OWN_LANE (LANES * (uint)get_global_id(0))
#endif
#define SCALAR_KERNEL VECTOR_KERNEL
#define UNROLLED _Pragma("unroll")
#define UNROLLED_BY_8 _Pragma("unroll 8")

#define JOIN(a, b) a##b
#define JOIN_VALUES(a, b) JOIN(a, b)
#if LANES == 1
#define WIDE(name) name
#define UNROLLED_FOR_LOADS _Pragma("unroll 32")  // so that many loads are in flight at once
#else
#define WIDE(name) JOIN_VALUES(name, LANES)
#define UNROLLED_FOR_LOADS _Pragma("unroll 8")
#endif

typedef WIDE(float) Real;
typedef WIDE(uint) Word;

static inline Real splat(float value) { return (Real)(value); }
static inline Word splat_word(uint value) { return (Word)(value); }
static inline Word bits_of(Real value) { return WIDE(as_uint)(value); }
static inline Real from_bits(Word bits) { return WIDE(as_float)(bits); }
static inline Real to_real(Word number) { return WIDE(convert_float)(WIDE(as_int)(number)); }  // below 2^31
static inline Real from_signed(Word number) { return to_real(number); }
static inline int to_int(uint number) { return (int)number; }
static inline uint to_whole(float number) { return (uint)number; }
static inline uint low_half(ulong number) { return (uint)number; }
static inline ulong widened(uint number) { return number; }
static inline Word high_product(Word a, uint b) { return WIDE(convert_uint)(WIDE(convert_ulong)(a) * (ulong)b >> 32); }

// The index is a multiple of LANES.
static inline Real load(global const float* values, uint index) { return *(global const Real*)(values + index); }
static inline void store(Real value, global float* values, uint index) { *(global Real*)(values + index) = value; }
static inline Word load_bytes(global const uchar* bytes, uint index) {
  return WIDE(convert_uint)(*(global const WIDE(uchar)*)(bytes + index));
}
static inline void store_bytes(Word words, global uchar* bytes, uint index) {
  *(global WIDE(uchar)*)(bytes + index) = WIDE(convert_uchar)(words);
}

#if defined(__NV_CL_C_VERSION) && NVIDIA_CAPABILITY >= 80
#define CONVERTS_TO_HALVES (HALVES && LANES == 4)
// The nearest halves of two values, the first in the low bits.
static inline uint pair_of_halves(float2 values) {
  uint pair;
  __asm__("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(values.y), "f"(values.x));
  return pair;
}
#else
#define CONVERTS_TO_HALVES 0
#endif

#define APART restrict
#define LARGER_NUMBER fmax  // of two that are not NaN
#define SMALLER_NUMBER fmin
#if HALVES
typedef global ushort* Batch;
typedef global const ushort* ConstBatch;
static inline float4 from_pairs(uint2 pairs) {
  return as_float4((uint4)(pairs.x << 16, pairs.x & 0xFFFF0000U, pairs.y << 16, pairs.y & 0xFFFF0000U));
}
static inline Real load_batch(ConstBatch batch, uint index) {
#if LANES == 4  // in whole words, which a GPU unpacks best
  return from_pairs(*(global const uint2*)(batch + index));
#else
  return from_bits(WIDE(convert_uint)(*(global const WIDE(ushort)*)(batch + index)) << 16);
#endif
}
static inline void store_upper_halves(Word bits, Batch batch, uint index) {
#if LANES == 4
  *(global uint2*)(batch + index) = bits.even >> 16 | (bits.odd & 0xFFFF0000U);
#else
  *(global WIDE(ushort)*)(batch + index) = WIDE(convert_ushort)(bits >> 16);
#endif
}
static inline float value_in(ConstBatch batch, uint index) { return as_float((uint)batch[index] << 16); }
#else
typedef global float* Batch;
typedef global const float* ConstBatch;
static inline Real load_batch(ConstBatch batch, uint index) { return load(batch, index); }
static inline void store_upper_halves(Word bits, Batch batch, uint index) {}
static inline float value_in(ConstBatch batch, uint index) { return batch[index]; }
#endif
#define HOLDS_HALVES(batch) HALVES
#define FLOATS_OF(batch) ((global float*)(batch))

static inline uint lane_of(Word words, uint lane) { return ((const uint*)&words)[lane]; }

static inline uint first_lane(Launch launch) { return launch.first + OWN_LANE; }

static inline float part_of(float4 quad, uint i) {
  return i == 0 ? quad.x : i == 1 ? quad.y : i == 2 ? quad.z : quad.w;
}

// first, first + 1, ...
static inline Word count_from(uint first) {
#if LANES == 16
  return first + (Word)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
#elif LANES == 4
  return first + (Word)(0, 1, 2, 3);
#else
  return first;
#endif
}

static inline bool any_at_least(Word words, uint limit) {
#if LANES == 1
  return words >= limit;
#else
#if LANES == 16
  const uint8 eight = max(words.lo, words.hi);
  const uint4 four = max(eight.lo, eight.hi);
#else
  const uint4 four = words;
#endif
  const uint2 two = max(four.lo, four.hi);
  return max(two.x, two.y) >= limit;
#endif
}
