// Functions that give the same bits on every device: they use only +, -, *, fma, comparisons and integers.
//
// Invariant  No subnormal ever arises. A floored value is 0 or at least 2^-40, and so a multiple of 2^-63. Sums of such
//            values are multiples of 2^-63 too, and sums of their products are multiples of 2^-126: zero or normal.
//            No bare product feeds an addition, so a compiler finds nothing to fuse.

enum { kFloorBits = 0x2B800000, kSquareFloorBits = 0x0D800000, kInfinityBits = 0x7F800000 };  // 2^-40, 2^-100

static inline Word magnitude_bits(Real x) { return bits_of(x) & 0x7FFFFFFFU; }
#ifdef __OPENCL_VERSION__
static inline Real absolute(Real x) { return fabs(x); }  // which costs a GPU nothing
#else
static inline Real absolute(Real x) { return from_bits(magnitude_bits(x)); }
#endif
static inline Real larger(Real a, Real b) { return b > a ? b : a; }
static inline Real smaller(Real a, Real b) { return b < a ? b : a; }

// Also turns -0 into +0.
static inline Real floored(Real x) { return absolute(x) < 0x1p-40F ? splat(0) : x; }
static inline Real times(Real a, Real b) { return floored(a * b); }
static inline Real times_plus(Real a, Real b, Real c) { return floored(fma(a, b, c)); }

// For x >= 2^-100. Anything above 2^80 counts as 2^80, so that a floored value may be multiplied by the result.
// Newton's method, from a guess that is within 13%.
static inline Real reciprocal(Real x) {
  const Real bounded = smaller(x, splat(0x1p80F));
  Real r = from_bits(0x7EF311C7U - bits_of(bounded));
  UNROLLED
  for (int i = 0; i < 4; ++i) r = fma(r, fma(-bounded, r, splat(1)), r);
  return r;
}

static inline Real divided(Real a, Real b) { return times(a, reciprocal(b)); }

// For x >= 2^-100, and finite at 0. Newton's method, from a guess that is within 4%.
static inline Real inverse_root(Real x) {
  Real r = from_bits(0x5F375A86U - (bits_of(x) >> 1));
  UNROLLED
  for (int i = 0; i < 3; ++i) r = fma(0.5F * r, fma(-(x * r), r, splat(1)), r);
  return r;
}

// Not floored: it is 0 or at least 2^-50.
static inline Real square_root(Real x) { return x > 0.0F ? x * inverse_root(x) : splat(0); }

// For x <= 0: e^x = power * (1 + rest), where `power` is a power of two. Taylor's series, on |r| <= ln(2) / 2.
typedef struct {
  Real power;
  Real rest;
} Exponential;

static inline Exponential split_exponential(Real x) {
  const Real bounded = larger(x, splat(-32));
  const Real rounder = splat(0x1.8p23F);  // adding it leaves the nearest whole number in the low bits
  const Real shifted = fma(bounded, splat(1.44269504F), rounder);
  const Real n = shifted - rounder;
  const Real r = fma(n, splat(-1.42860682e-6F), fma(n, splat(-0.693145752F), bounded));
  Real series = fma(r, splat(1.98412698e-4F), splat(1.38888889e-3F));
  series = fma(r, series, splat(8.33333333e-3F));
  series = fma(r, series, splat(4.16666667e-2F));
  series = fma(r, series, splat(0.166666667F));
  series = fma(r, series, splat(0.5F));
  series = fma(r, series, splat(1));
  const Exponential result = {from_bits((bits_of(shifted) + 127U) << 23), times(r, series)};
  return result;
}

static inline Real exponential(Real x) {
  const Exponential e = split_exponential(x);
  return times_plus(e.power, e.rest, e.power);
}

static inline Real exponential_less_one(Real x) {
  const Exponential e = split_exponential(x);
  return times_plus(e.power, e.rest, e.power - 1.0F);
}

// 2^x for x up to 127, and 0 below -39. A minimax polynomial gives 2^r for |r| <= 1/2.
static inline Real power_of_two(Real x) {
  const Real rounder = splat(0x1.8p23F);
  const Real shifted = x + rounder;
  const Real r = x - (shifted - rounder);
  Real series = fma(r, splat(1.32647296e-3F), splat(9.67151345e-3F));
  series = fma(r, series, splat(5.55073375e-2F));
  series = fma(r, series, splat(0.240222421F));
  series = fma(r, series, splat(0.693146978F));
  series = fma(r, series, splat(1));
  return x >= -39.0F ? from_bits(bits_of(series) + (bits_of(shifted) << 23)) : splat(0);
}

// For normal x > 0. With x = 2^n * m and m near 1: ln(m) = 2 atanh(s), where s = (m - 1) / (m + 1).
static inline Real logarithm(Real x) {
  const Word biased = (bits_of(x) + 0x004AFB0DU) >> 23;  // carries if the mantissa passes sqrt(2)
  const Real m = from_bits(bits_of(x) - ((biased - 127U) << 23));
  const Real s = divided(m - 1.0F, m + 1.0F);
  const Real square = times(s, s);
  Real series = fma(square, splat(0.222222222F), splat(0.285714286F));
  series = fma(square, series, splat(0.4F));
  series = fma(square, series, splat(0.666666667F));
  series = fma(square, series, splat(2));
  return times_plus(to_real(biased) - 127.0F, splat(0.693147181F), times(s, series));
}

// cos(2 pi t) for t from 0 to 1, as the sine's series at 2 pi (|t - 1/2| - 1/4).
static inline Real cosine_of_turns(Real t) {
  const Real z = absolute(t - 0.5F) - 0.25F;
  const Real square = times(z, z);
  Real series = fma(square, splat(3.81995258F), splat(-15.0946426F));
  series = fma(square, series, splat(42.0586939F));
  series = fma(square, series, splat(-76.7058598F));
  series = fma(square, series, splat(81.6052493F));
  series = fma(square, series, splat(-41.3417022F));
  series = fma(square, series, splat(6.28318531F));
  return times(z, series);
}

static inline Real sigmoid(Real x) {
  const Real e = exponential(-absolute(x));
  return divided(x < 0.0F ? e : splat(1), 1.0F + e);
}

static inline Real hyperbolic_tangent(Real x) {
  const Real e = exponential_less_one(times(smaller(absolute(x), splat(16)), splat(-2)));
  return divided(x < 0.0F ? e : -e, 2.0F + e);
}

// The standard normal distribution. A minimax polynomial gives log2 of its tail, which is 0 from 7.5 on.
static inline Real normal_share_below(Real x) {
  const Real t = smaller(absolute(x), splat(7.5F));
  Real series = fma(t, splat(8.33307274e-8F), splat(-2.37574564e-6F));
  series = fma(t, series, splat(2.57909227e-5F));
  series = fma(t, series, splat(-1.07429629e-4F));
  series = fma(t, series, splat(-3.43350487e-4F));
  series = fma(t, series, splat(7.33916203e-3F));
  series = fma(t, series, splat(-5.26812921e-2F));
  series = fma(t, series, splat(-0.459152792F));
  series = fma(t, series, splat(-1.15111046F));
  const Real tail = power_of_two(fma(t, series, splat(-1)));
  return x < 0.0F ? tail : 1.0F - tail;
}

static inline Real normal_density(Real x) {
  const Real t = smaller(absolute(x), splat(7.5F));
  return power_of_two(fma(t * t, splat(-0.72134752F), splat(-1.32574806F)));
}
