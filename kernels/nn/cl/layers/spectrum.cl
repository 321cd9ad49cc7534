// Stockham's Fourier transform, for any length N. Once transforms have the length m, and with s = N / m, place k s + j
// holds the sum over t < m of x[j + t s] exp(-2 pi i t k / m). A lane computes one place of the next stage.
// The first stage reads real signals, and the last writes squared magnitudes. `twiddles` holds exp(-2 pi i n / N).
VECTOR_KERNEL void spectrum(Launch launch, Spectrum args, global Status* status, global const float* twiddles,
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

  Real re = splat(0);
  Real im = splat(0);
  uint angle = 0;
  for (uint q = 0; q < args.radix; ++q) {
    const uint from = (first + q * stride) * columns + rest_of(at, args.columns);
    const Real a = load(in, from);
    const Real b = args.joined.value == 1 ? splat(0) : load(in, args.imaginary + from);
    const Real cosine = splat(twiddles[2 * angle]);
    const Real sine = splat(twiddles[2 * angle + 1]);
    re = fma(b, -sine, fma(a, cosine, re));
    im = fma(b, cosine, fma(a, sine, im));
    angle += k * stride;
    angle -= angle >= args.length ? args.length : 0;
  }
  re = checked_and_floored(re, status);
  im = checked_and_floored(im, status);
  if (stride == 1) {
    store(checked_and_floored(fma(re, re, times(im, im)), status), out, at);
  } else {
    store(re, out, at);
    store(im, out, args.imaginary + at);
  }
}
