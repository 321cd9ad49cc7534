// fma() from integers alone, for a device whose own fma misrounds. It follows IEEE 754 for every input.
#undef fma
#define fma software_fma

typedef WIDE(long) Long;

// significand * 2^exponent
typedef struct {
  Long significand;
  Long exponent;
} Magnitude;

static inline Magnitude magnitude_of(Long bits) {
  const Long biased = bits >> 23 & 255L;
  const Magnitude magnitude = {(bits & 0x7FFFFFL) | min(biased, 1L) << 23, max(biased, 1L) - 150L};
  return magnitude;
}

// Moves the highest set bit to `top`, which is not below it. Zero gets an exponent below all others.
static inline Magnitude normalized(Long significand, Long exponent, long top) {
  const Long shift = clz(significand) - (63L - top);
  const Magnitude magnitude = {significand << shift, significand == 0L ? (Long)(-1000) : exponent - shift};
  return magnitude;
}

// The lowest bit is set if any bit falls off. That is all that rounding needs to know of them.
static inline Long shifted_sticky(Long significand, Long distance) {
  const Long kept = significand >> min(distance, 63L);
  return kept << min(distance, 63L) != significand ? kept | 1L : kept;
}

static inline Real software_fma(Real a, Real b, Real c) {
  const Long a_bits = WIDE(convert_long)(bits_of(a));
  const Long b_bits = WIDE(convert_long)(bits_of(b));
  const Long c_bits = WIDE(convert_long)(bits_of(c));
  const Magnitude x = magnitude_of(a_bits);
  const Magnitude y = magnitude_of(b_bits);
  const Magnitude z = magnitude_of(c_bits);
  // Both terms end in 13 zero bits or more, so bits fall off only where the sum cancels by one place at most.
  const Magnitude product = normalized(x.significand * y.significand, x.exponent + y.exponent, 60);
  const Magnitude addend = normalized(z.significand, z.exponent, 60);
  const Long exponent = max(product.exponent, addend.exponent);
  const Long product_sign = (a_bits ^ b_bits) >> 31;
  const Long addend_sign = c_bits >> 31;
  const Long first = shifted_sticky(product.significand, exponent - product.exponent);
  const Long second = shifted_sticky(addend.significand, exponent - addend.exponent);
  const Long sum = (product_sign != 0L ? -first : first) + (addend_sign != 0L ? -second : second);
  const Long sign = sum == 0L ? product_sign & addend_sign : sum >> 63 & 1L;

  const Magnitude exact = normalized(max(sum, -sum), exponent, 61);
  const Long biased = exact.exponent + (61L + 127L);
  const Long aligned = shifted_sticky(exact.significand, max(1L - biased, 0L));  // a subnormal has fewer bits
  // To the nearest, and from a tie to the even one. A carry out of the significand raises the exponent.
  const Long rounded = (aligned + ((1L << 37) - 1) + (aligned >> 38 & 1L)) >> 38;
  const Long bits = min(((max(biased, 1L) - 1L) << 23) + rounded, 0x7F800000L) | sign << 31;

  const Real finite = from_bits(WIDE(convert_uint)(bits));
  const Real of_finite_factors = (bits_of(c) & 0x7F800000U) == 0x7F800000U ? c : finite;
  return max(bits_of(a) & 0x7F800000U, bits_of(b) & 0x7F800000U) == 0x7F800000U ? a * b + c : of_finite_factors;
}
