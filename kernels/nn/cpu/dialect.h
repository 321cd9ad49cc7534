// The words of cl/dialect.cl as C++, in the compiler's own vectors of LANES floats. It is included once for each width,
// in a namespace of its own.

#if LANES == 1
using Real = float;
using Word = uint;

static inline Real to_real(Word number) { return static_cast<Real>(number); }
static inline Real from_signed(Word number) { return static_cast<Real>(static_cast<int>(number)); }
static inline Word load_bytes(const uchar* bytes, uint index) { return bytes[index]; }
static inline Word count_from(uint first) { return first; }
static inline bool any_at_least(Word words, uint limit) { return words >= limit; }

#if defined(__FMA__) || defined(__aarch64__)
static inline Real fma(Real a, Real b, Real c) { return __builtin_fmaf(a, b, c); }
#else
static inline Real fma(Real a, Real b, Real c) { return exact_fma(a, b, c); }
#endif

#else
using Real [[gnu::vector_size(4 * LANES)]] = float;
using Word [[gnu::vector_size(4 * LANES)]] = uint;
using Int [[gnu::vector_size(4 * LANES)]] = int;

static inline Real to_real(Word number) { return __builtin_convertvector(__builtin_bit_cast(Int, number), Real); }
static inline Real from_signed(Word number) { return to_real(number); }
static inline Word max(Word a, Word b) { return a > b ? a : b; }
static inline uint lane_of(Word words, uint lane) { return words[lane]; }

using Bytes [[gnu::vector_size(LANES), gnu::aligned(1), gnu::may_alias]] = uchar;
static inline Word load_bytes(const uchar* bytes, uint index) {
  const Bytes own = *reinterpret_cast<const Bytes*>(bytes + index);
#if LANES == 16  // GCC would widen them one by one
  return __builtin_bit_cast(Word, _mm512_maskz_cvtepu8_epi32(0xFFFF, __builtin_bit_cast(__m128i, own)));
#elif LANES == 8
  return __builtin_bit_cast(Word, _mm256_cvtepu8_epi32(_mm_cvtsi64_si128(__builtin_bit_cast(long long, own))));
#else
  return __builtin_convertvector(own, Word);
#endif
}
static inline void store_bytes(Word words, uchar* bytes, uint index) {
#if LANES == 8  // GCC would move them one by one
  const __m256i picked = _mm256_shuffle_epi8(__builtin_bit_cast(__m256i, words), _mm256_set1_epi32(0x0C080400));
  _mm_storeu_si64(bytes + index,
                  _mm_unpacklo_epi32(_mm256_castsi256_si128(picked), _mm256_extracti128_si256(picked, 1)));
#else
  *reinterpret_cast<Bytes*>(bytes + index) = __builtin_convertvector(words, Bytes);
#endif
}

static inline Word count_from(uint first) {
  Word numbers{};
  UNROLLED
  for (uint i = 0; i < LANES; ++i) numbers[i] = i;
  return numbers + first;
}

static inline Word mul_hi(Word a, Word b) {
  using Wide [[gnu::vector_size(4 * LANES)]] = ulong;
  const Wide x = __builtin_bit_cast(Wide, a);
  const Wide y = __builtin_bit_cast(Wide, b);
  constexpr ulong kLow = 0xFFFFFFFF;
  return __builtin_bit_cast(Word, ((x & kLow) * (y & kLow)) >> 32 | (((x >> 32) * (y >> 32)) & ~kLow));
}

// The words and the limit are below 2^31.
static inline bool any_at_least(Word words, uint limit) {
  const Int flags = __builtin_bit_cast(Int, words) >= static_cast<int>(limit);
#if LANES == 16
  return _mm512_movepi32_mask(__builtin_bit_cast(__m512i, flags)) != 0;
#elif LANES == 8
  return _mm256_movemask_ps(__builtin_bit_cast(Real, flags)) != 0;
#elif defined(__x86_64__)
  return _mm_movemask_ps(__builtin_bit_cast(Real, flags)) != 0;
#else
  return vmaxvq_u32(__builtin_bit_cast(uint32x4_t, flags)) != 0;
#endif
}

#if LANES == 16
static inline Real fma(Real a, Real b, Real c) { return _mm512_fmadd_ps(a, b, c); }
#elif LANES == 8
static inline Real fma(Real a, Real b, Real c) { return _mm256_fmadd_ps(a, b, c); }
#elif defined(__FMA__)
static inline Real fma(Real a, Real b, Real c) { return _mm_fmadd_ps(a, b, c); }
#elif defined(__aarch64__)
static inline Real fma(Real a, Real b, Real c) { return vfmaq_f32(c, a, b); }
#else
[[gnu::noinline]] static Real fma_lane_by_lane(Real a, Real b, Real c) {
  for (uint i = 0; i < LANES; ++i) c[i] = exact_fma(a[i], b[i], c[i]);
  return c;
}

// The product is exact in double, so only the sum is rounded twice. That can go wrong only if the double lies exactly
// halfway between two floats, which its last 29 bits show. No result is subnormal; see exact_math.cl.
static inline Real fma(Real a, Real b, Real c) {
  const auto low = [](Real x) { return _mm_cvtps_pd(x); };
  const auto high = [](Real x) { return _mm_cvtps_pd(_mm_movehl_ps(x, x)); };
  const __m128d first = low(a) * low(b) + low(c);
  const __m128d second = high(a) * high(b) + high(c);
  const Word tails = __builtin_bit_cast(Word, _mm_shuffle_ps(_mm_castpd_ps(first), _mm_castpd_ps(second), 0x88));
  if (_mm_movemask_ps(__builtin_bit_cast(Real, tails << 3 == 0x80000000U)) != 0) [[unlikely]] {
    return fma_lane_by_lane(a, b, c);
  }
  return _mm_movelh_ps(_mm_cvtpd_ps(first), _mm_cvtpd_ps(second));
}
#endif
#endif

static inline Real splat(float value) { return value - Real{}; }
static inline Word splat_word(uint value) { return value + Word{}; }
static inline Word bits_of(Real value) { return __builtin_bit_cast(Word, value); }
static inline Real from_bits(Word bits) { return __builtin_bit_cast(Real, bits); }
static inline int to_int(uint number) { return static_cast<int>(number); }
static inline uint to_whole(float number) { return static_cast<uint>(number); }
static inline uint low_half(ulong number) { return static_cast<uint>(number); }
static inline ulong widened(uint number) { return number; }
static inline uint min(uint a, uint b) { return a < b ? a : b; }
static inline uint max(uint a, uint b) { return a > b ? a : b; }
static inline uint mul_hi(uint a, uint b) { return low_half(widened(a) * b >> 32); }
static inline Word high_product(Word a, uint b) { return mul_hi(a, splat_word(b)); }
static inline uint first_lane(const Launch& launch) { return launch.first; }

using UnalignedReal [[gnu::aligned(4)]] = Real;
static inline Real load(const float* values, uint index) {
  return *reinterpret_cast<const UnalignedReal*>(values + index);
}
static inline void store(Real value, float* values, uint index) {
  *reinterpret_cast<UnalignedReal*>(values + index) = value;
}

using Half [[gnu::may_alias]] = std::uint16_t;
static inline float value_in(ConstBatch batch, uint index) {
  if (!batch.holds_halves) return reinterpret_cast<const float*>(batch.bytes)[index];
  return __builtin_bit_cast(float, uint{reinterpret_cast<const Half*>(batch.bytes)[index]} << 16);
}
#if LANES == 1
static inline Real load_batch(ConstBatch batch, uint index) { return value_in(batch, index); }
static inline void store_upper_halves(Word bits, Batch batch, uint index) {
  reinterpret_cast<Half*>(batch.bytes)[index] = bits >> 16;
}
#else
using Halves [[gnu::vector_size(2 * LANES), gnu::aligned(2), gnu::may_alias]] = std::uint16_t;
static inline Real load_batch(ConstBatch batch, uint index) {
  if (!batch.holds_halves) return load(reinterpret_cast<const float*>(batch.bytes), index);
  const Halves halves = *reinterpret_cast<const Halves*>((batch + index).bytes);
#if LANES == 16  // GCC would widen it in two pieces
  return from_bits(__builtin_bit_cast(Word, _mm512_maskz_cvtepu16_epi32(0xFFFF, __builtin_bit_cast(__m256i, halves)))
                   << 16);
#elif LANES == 8
  return from_bits(__builtin_bit_cast(Word, _mm256_cvtepu16_epi32(__builtin_bit_cast(__m128i, halves))) << 16);
#else
  return from_bits(__builtin_convertvector(halves, Word) << 16);
#endif
}
static inline void store_upper_halves(Word bits, Batch batch, uint index) {
  *reinterpret_cast<Halves*>((batch + index).bytes) = __builtin_convertvector(bits >> 16, Halves);
}

#include "kernels/nn/cpu/byte_dot.h"
#endif

static inline uint atomic_add(uint* place, uint value) { return __atomic_fetch_add(place, value, __ATOMIC_RELAXED); }

static inline void atomic_min(uint* place, uint value) {
  uint seen = __atomic_load_n(place, __ATOMIC_RELAXED);
  while (value < seen && !__atomic_compare_exchange_n(place, &seen, value, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
  }
}

static inline void atomic_max(uint* place, uint value) {
  uint seen = __atomic_load_n(place, __ATOMIC_RELAXED);
  while (value > seen && !__atomic_compare_exchange_n(place, &seen, value, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
  }
}

// clang-format off
#include "kernels/nn/cl/math/exact_math.cl"
#include "kernels/nn/cl/math/random.cl"
#include "kernels/nn/cl/common.cl"
#include "kernels/nn/cl/losses/softmax.cl"
#include "kernels/nn/cl/rounding/scales.cl"
#include "kernels/nn/cl/attention/bytes.cl"
#include "kernels/nn/cl/math/operations.cl"
// clang-format on
