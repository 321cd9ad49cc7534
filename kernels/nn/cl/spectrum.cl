// Stockham's Fourier transform, for any length N. Once transforms have the length m, and with s = N / m, place k s + j
// holds the sum over t < m of x[j + t s] exp(-2 pi i t k / m). A lane computes one place of the next stage.
// The first stage reads real signals, and the last writes squared magnitudes. `turns` holds exp(-2 pi i n / N).
VECTOR_KERNEL void spectrum(Launch launch, Spectrum job, global Status* status, global const float* turns,
                            global const float* in, global float* out) {
  const uint at = first_lane(launch);
  if (at >= launch.end) return;
  const uint columns = job.columns.value;
  const uint stride = job.stride.value;
  const uint row = quotient(at, job.columns);
  const uint place = rest_of(row, job.kept);
  const uint k = quotient(place, job.stride);
  const uint first =
      quotient(row, job.kept) * job.length + rest_of(k, job.joined) * stride * job.radix + rest_of(place, job.stride);

  Real re = splat(0);
  Real im = splat(0);
  uint turn = 0;
  for (uint q = 0; q < job.radix; ++q) {
    const uint from = (first + q * stride) * columns + rest_of(at, job.columns);
    const Real a = load(in, from);
    const Real b = job.joined.value == 1 ? splat(0) : load(in, job.imaginary + from);
    const Real cosine = splat(turns[2 * turn]);
    const Real sine = splat(turns[2 * turn + 1]);
    re = fma(b, -sine, fma(a, cosine, re));
    im = fma(b, cosine, fma(a, sine, im));
    turn += k * stride;
    turn -= turn >= job.length ? job.length : 0;
  }
  re = settled(re, launch, status);
  im = settled(im, launch, status);
  if (stride == 1) {
    store(settled(fma(re, re, times(im, im)), launch, status), out, at);
  } else {
    store(re, out, at);
    store(im, out, job.imaginary + at);
  }
}
