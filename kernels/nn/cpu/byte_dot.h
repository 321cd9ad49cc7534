// dots_of() gives in each lane the sum of the four products of a's bytes and b's. The bytes lie within +-127, so two
// products fit 16 bits. It is included once for each width.
#define HAS_DOTS_OF
#undef HAS_UNSIGNED_DOTS

#if LANES == 16
// x86 multiplies unsigned bytes by signed ones, so b's signs move to a.
struct Factors {
  __m512i magnitudes;
  __m512i signed_bytes;
};

static inline Factors with_one_sign(Real a, Real b) {
  const __m512i x = _mm512_castps_si512(a);
  const __m512i y = _mm512_castps_si512(b);
  return {_mm512_abs_epi8(y), _mm512_mask_sub_epi8(x, _mm512_movepi8_mask(y), _mm512_setzero_si512(), x)};
}

static inline __m512i dots_of(Real a, Real b) {
  const auto [magnitudes, signed_bytes] = with_one_sign(a, b);
  return _mm512_madd_epi16(_mm512_maddubs_epi16(magnitudes, signed_bytes), _mm512_set1_epi16(1));
}

// Only for a processor with VNNI. The bytes of `a` run from 0 to 255.
#define HAS_UNSIGNED_DOTS (cpu::has_vnni())
constexpr uint kRaisedBytes = 0x80808080;  // flipping these bits adds 128 to each signed byte
static inline Word add_unsigned_dots(Word a, Word b, Word sum) {
  __asm__("vpdpbusd %2, %1, %0" : "+v"(sum) : "v"(a), "v"(b));
  return sum;
}

#elif LANES == 8
// x86 multiplies unsigned bytes by signed ones, so a's signs move to b.
static inline __m256i dots_of(Real a, Real b) {
  const __m256i x = _mm256_castps_si256(a);
  const __m256i pairs = _mm256_maddubs_epi16(_mm256_abs_epi8(x), _mm256_sign_epi8(_mm256_castps_si256(b), x));
  return _mm256_madd_epi16(pairs, _mm256_set1_epi16(1));
}

#elif defined(__x86_64__)
// SSE2 multiplies only halves of words: first the even bytes, and then the odd ones.
static inline Word dots_of(Real a, Real b) {
  const auto odd = [](Real x) { return _mm_srai_epi16(_mm_castps_si128(x), 8); };
  const auto even = [](Real x) { return _mm_srai_epi16(_mm_slli_epi16(_mm_castps_si128(x), 8), 8); };
  return __builtin_bit_cast(Word, _mm_madd_epi16(even(a), even(b))) +
         __builtin_bit_cast(Word, _mm_madd_epi16(odd(a), odd(b)));
}

#else
static inline int32x4_t dots_of(Real a, Real b) {
  const int8x16_t x = vreinterpretq_s8_f32(a);
  const int8x16_t y = vreinterpretq_s8_f32(b);
  return vpaddlq_s16(vpaddq_s16(vmull_s8(vget_low_s8(x), vget_low_s8(y)), vmull_high_s8(x, y)));
}
#endif
