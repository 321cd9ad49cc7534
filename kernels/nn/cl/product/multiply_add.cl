// One term of a product's sums: sum + a * b. In an integer product, a and b hold four bytes each, and the sum is a
// whole number. All three are the bits of floats, and no float operation touches them.
//
// Defines  INTEGER: 0 or 1. At most one of NVIDIA_DOT, AMD_DOT, INTEL_DOT and UNPACKS.
#if !INTEGER
// With a function here, Intel's compiler leaves the loops of large tiles rolled, and their sums in memory.
#define multiply_add(a, b, sum) fma(a, b, sum)

#elif UNPACKS  // the bytes have become floats, and their sums stay below 2^24, so nothing is rounded
#define multiply_add(a, b, sum) mad(a, b, sum)

#elif NVIDIA_DOT || AMD_DOT || INTEL_DOT
// Intel's drivers of 2023 to 2025 define the extension's macro in every version of the language, and declare its
// functions only in 3.0.
#if INTEL_DOT && defined(cl_khr_integer_dot_product) && __OPENCL_C_VERSION__ >= 300
#define STANDARD_DOT 1
#elif INTEL_DOT
int __builtin_IB_dp4a_ss(int sum, int a, int b);  // older drivers have only their own name for it
#endif

static inline int add_dot(int a, int b, int sum) {
#if NVIDIA_DOT
  __asm__("dp4a.s32.s32 %0, %1, %2, %0;" : "+r"(sum) : "r"(a), "r"(b));
  return sum;
#elif STANDARD_DOT
  return sum + dot(as_char4(a), as_char4(b));
#elif INTEL_DOT
  return __builtin_IB_dp4a_ss(sum, a, b);
#elif __has_builtin(__builtin_amdgcn_sudot4)
  return __builtin_amdgcn_sudot4(true, a, true, b, sum, false);
#else
  return __builtin_amdgcn_sdot4(a, b, sum, false);
#endif
}

static inline float4 multiply_add(float4 a, float4 b, float4 sum) {
  const int4 x = as_int4(a);
  const int4 y = as_int4(b);
  const int4 z = as_int4(sum);
  return as_float4(
      (int4)(add_dot(x.x, y.x, z.x), add_dot(x.y, y.y, z.y), add_dot(x.z, y.z, z.z), add_dot(x.w, y.w, z.w)));
}

#elif LANES == 16
// Two products fit a half of a word, and a CPU multiplies twice as many halves as words at once.
static inline int8 dots_of(short16 a, short16 b) {
  const short16 eight = 8;
  const int8 halves = as_int8((a << eight >> eight) * (b << eight >> eight) + (a >> eight) * (b >> eight));
  return (halves << 16 >> 16) + (halves >> 16);
}

static inline float16 multiply_add(float16 a, float16 b, float16 sum) {
  return as_float16(as_int16(sum) +
                    (int16)(dots_of(as_short16(a.lo), as_short16(b.lo)), dots_of(as_short16(a.hi), as_short16(b.hi))));
}

#else
static inline int4 byte_of(float4 word, int number) { return as_int4(as_uint4(word) << (24 - 8 * number)) >> 24; }

static inline float4 multiply_add(float4 a, float4 b, float4 sum) {
  int4 total = as_int4(sum);
#pragma unroll
  for (int i = 0; i < 4; ++i) total += byte_of(a, i) * byte_of(b, i);
  return as_float4(total);
}
#endif
