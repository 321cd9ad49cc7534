// Stockham's Fourier transform, for any length N. Once transforms have the length m, and with s = N / m, place k s + j
// holds the sum over t < m of x[j + t s] exp(-2 pi i t k / m). `twiddles` holds exp(-2 pi i n / N).

typedef struct {
  Real re;
  Real im;
} Complex;

static inline Complex load_complex(global const float* values, uint imaginary, uint index) {
  const Complex value = {load(values, index), load(values, imaginary + index)};
  return value;
}

static inline Complex checked(Complex value, global Status* status) {
  flag_if_not_finite(max(magnitude_bits(value.re), magnitude_bits(value.im)), status);
  const Complex result = {floored(value.re), floored(value.im)};
  return result;
}

static inline void store_complex(Complex value, global float* values, uint imaginary, uint index) {
  store(value.re, values, index);
  store(value.im, values, imaginary + index);
}

// sum + value (cosine + i sine)
static inline Complex plus_product(Complex sum, Complex value, float cosine, float sine) {
  const Complex result = {fma(value.im, splat(-sine), fma(value.re, splat(cosine), sum.re)),
                          fma(value.im, splat(cosine), fma(value.re, splat(sine), sum.im))};
  return result;
}

// A lane computes one place of the next stage.
VECTOR_KERNEL void fourier_stage(Launch launch, FourierStage args, global Status* status, global const float* twiddles,
                                 global const float* in, global float* out) {
  const uint at = first_lane(launch);
  if (at >= launch.end) return;
  const uint columns = args.columns.value;
  const uint stride = args.stride.value;
  const uint row = quotient(at, args.columns);
  const uint place = rest_of(row, args.kept);
  const uint k = quotient(place, args.stride);
  const uint first = quotient(row, args.kept) * args.length + rest_of(k, args.joined) * stride * args.radix +
                     rest_of(place, args.stride);

  Complex sum = {splat(0), splat(0)};
  uint angle = 0;
  for (uint q = 0; q < args.radix; ++q) {
    const uint from = (first + q * stride) * columns + rest_of(at, args.columns);
    const Complex term = {load(in, from), args.takes_real != 0 ? splat(0) : load(in, args.imaginary + from)};
    sum = plus_product(sum, term, twiddles[2 * angle], twiddles[2 * angle + 1]);
    angle += k * stride;
    angle -= angle >= args.length ? args.length : 0;
  }
  sum = checked(sum, status);
  if (args.gives_squares != 0) {
    store(checked_and_floored(fma(sum.re, sum.re, times(sum.im, sum.im)), status), out, at);
  } else {
    store_complex(sum, out, args.imaginary, at);
  }
}

// Joins four transforms at the frequency whose twiddle has this number. The results are at that frequency, and at one,
// two and three quarters of the new length beyond it. It raises `largest`, as an epilogue does.
__attribute__((always_inline)) static inline void butterfly(Complex* terms, uint angle, global const float* twiddles,
                                                            Word* largest) {
  const Complex zero = {splat(0), splat(0)};
  const Complex a = terms[0];
  const Complex b = plus_product(zero, terms[1], twiddles[2 * angle], twiddles[2 * angle + 1]);
  const Complex c = plus_product(zero, terms[2], twiddles[4 * angle], twiddles[4 * angle + 1]);
  const Complex d = plus_product(zero, terms[3], twiddles[6 * angle], twiddles[6 * angle + 1]);
  const Complex sums[4] = {{(a.re + c.re) + (b.re + d.re), (a.im + c.im) + (b.im + d.im)},
                           {(a.re - c.re) + (b.im - d.im), (a.im - c.im) - (b.re - d.re)},
                           {(a.re + c.re) - (b.re + d.re), (a.im + c.im) - (b.im + d.im)},
                           {(a.re - c.re) - (b.im - d.im), (a.im - c.im) + (b.re - d.re)}};
  UNROLLED
  for (uint i = 0; i < 4; ++i) {
    *largest = max(*largest, max(magnitude_bits(sums[i].re), magnitude_bits(sums[i].im)));
    terms[i].re = floored(sums[i].re);
    terms[i].im = floored(sums[i].im);
  }
}

// Two stages of four in one trip through memory. A lane computes the 16 places that share 16 terms.
VECTOR_KERNEL void fourier_stages(Launch launch, FourierStage args, global Status* status, global const float* twiddles,
                                  global const float* in, global float* out) {
  const uint at = first_lane(launch);
  if (at >= launch.end) return;
  const uint columns = args.columns.value;
  const uint stride = args.stride.value;
  const uint joined = args.joined.value;
  const uint row = quotient(at, args.columns);
  const uint k = rest_of(quotient(row, args.stride), args.joined);
  const uint first =
      (quotient(row, args.kept) * args.length + rest_of(row, args.stride)) * columns + rest_of(at, args.columns);

  Word largest = splat_word(0);
  Complex between[4][4];
  UNROLLED
  for (uint q = 0; q < 4; ++q) {
    UNROLLED
    for (uint i = 0; i < 4; ++i)
      between[q][i] = load_complex(in, args.imaginary, first + (16 * k + 4 * i + q) * stride * columns);
    butterfly(between[q], 4 * k * stride, twiddles, &largest);
  }
  UNROLLED
  for (uint q = 0; q < 4; ++q) {
    Complex terms[4] = {between[0][q], between[1][q], between[2][q], between[3][q]};
    butterfly(terms, (k + q * joined) * stride, twiddles, &largest);
    UNROLLED
    for (uint i = 0; i < 4; ++i)
      store_complex(terms[i], out, args.imaginary, first + (k + (4 * i + q) * joined) * stride * columns);
  }
  flag_if_not_finite(largest, status);
}

// The kernels below make a causal convolution of that transform, by Crandall and Fagin's right-angle weighting (1994).
// Place n of a signal and of a filter is twisted by w^n, where w = exp(-2 pi i / 4N). Their cyclic convolution,
// untwisted, then has the causal outputs as its real part, since all that wraps round gains the factor w^N = -i.
// So no signal is padded to twice its length. `twists` holds w^n.

VECTOR_KERNEL void twist(Launch launch, Twist args, global Status* status, global const float* twists,
                         global const float* in, global float* out) {
  const uint at = first_lane(launch);
  if (at >= launch.end) return;
  const uint row = quotient(at, args.columns);
  const uint n = rest_of(row, args.padded);
  const uint place = args.is_reversed != 0 ? args.length.value - 1 - n : n;
  const uint from = (quotient(row, args.padded) * args.length.value + place) * args.columns.value;
  const Real value = n < args.used ? load(in, args.offset + from + rest_of(at, args.columns)) : splat(0);
  const Complex twisted = {times(value, splat(twists[2 * n])), times(value, splat(twists[2 * n + 1]))};
  store_complex(checked(twisted, status), out, args.imaginary, at);
}

// An inverse transform is a forward one between two conjugations. This kernel and correlate_spectra do the first,
// and untwist keeps only the real part, which the second would not change.
VECTOR_KERNEL void multiply_spectra(Launch launch, Spectra args, global Status* status, global const float* filters,
                                    global const float* in, global float* out) {
  const uint at = first_lane(launch);
  if (at >= launch.end) return;
  const Cell cell = cell_at(at, args.signals);
  global const float* filter = filters + cell.x * args.pitch.value + cell.channel;
  const float sine = args.sign * filter[args.signals.width.value * args.pitch.value];
  const Complex zero = {splat(0), splat(0)};
  Complex product = plus_product(zero, load_complex(in, args.imaginary, at), filter[0], sine);
  product.im = -product.im;
  store_complex(checked(product, status), out, args.imaginary, at);
}

VECTOR_KERNEL void untwist(Launch launch, Twist args, global Status* status, global const float* state,
                           global const float* twists, global const float* in, global float* out) {
  const uint at = first_lane(launch);
  if (at >= launch.end) return;
  const uint row = quotient(at, args.columns);
  const uint signal = quotient(row, args.length);
  const uint place = rest_of(row, args.length);
  const uint n = args.is_reversed != 0 ? args.length.value - 1 - place : place;
  Complex sum = {splat(0), splat(0)};
  if (n < args.used) {
    const uint from = (signal * args.padded.value + n) * args.columns.value + rest_of(at, args.columns);
    sum = plus_product(sum, load_complex(in, args.imaginary, from), twists[2 * n], twists[2 * n + 1]);
  }
  const Real value = times(checked(sum, status).re, splat(args.scale));
  const float bias = args.has_bias != 0 ? state[args.bias + quotient(signal, args.lines)] : 0;
  store(checked_and_floored(value + bias, status), out, args.offset + at);
}
