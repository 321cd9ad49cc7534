// MS-SSIM in its Gaussian-scale form (Zhao, Gallo, Frosio and Kautz, 2017), between outputs x and targets y.
//
// Maths  At each scale a window gives four moments: the means of x, y, x^2 + y^2 and xy. From them,
//        cs = (2 cov + C2) / (var x + var y + C2), and l = (2 mx my + C1) / (mx^2 + my^2 + C1).
//        A pixel's similarity is the product of the five cs and the last l.
//        Windows are separable, so the moments are blurred across and then down. The gradient goes back the same way.
// Table  `windows` is indexed [place][scale][tap]. The places across come first, then the places down.

static inline uint radius_of(uint scale) { return min(2U << scale, 1U * kFarthestTap); }
static inline uint window_begin(uint place, uint scale) { return place - min(place, radius_of(scale)); }
static inline uint window_end(uint place, uint scale, Divisor side) {
  return min(place + radius_of(scale) + 1, side.value);
}

// The weight of `other` in the window around `place`.
static inline Real tap_weight(global const float* windows, uint axis, uint place, uint scale, uint other) {
  return splat(windows[((axis + place) * kScales + scale) * kWindowTaps + kFarthestTap + other - place]);
}

// One lane for each scale and value. `moments` is indexed [scale][moment][value].
VECTOR_KERNEL void blur_across(Launch launch, Similarity args, global Status* status, global const float* windows,
                               global const float* outputs, global const float* targets, global float* moments) {
  const uint at = first_lane(launch);
  if (at >= launch.end) return;
  const uint scale = quotient(at, args.size);
  const uint index = rest_of(at, args.size);
  const Cell cell = cell_at(index, args.grid);
  Real sums[kMoments] = {splat(0), splat(0), splat(0), splat(0)};
  for (uint other = window_begin(cell.x, scale); other < window_end(cell.x, scale, args.grid.width); ++other) {
    const uint from = index_in(args.grid, cell.channel, cell.y, other, cell.column);
    const Real weight = tap_weight(windows, 0, cell.x, scale, other);
    const Real x = load(outputs, from);
    const Real y = load(targets, from);
    sums[0] = fma(weight, x, sums[0]);
    sums[1] = fma(weight, y, sums[1]);
    sums[2] = fma(weight, times_plus(x, x, times(y, y)), sums[2]);
    sums[3] = fma(weight, times(x, y), sums[3]);
  }
  for (uint moment = 0; moment < kMoments; ++moment) {
    store(checked_and_floored(sums[moment], status), moments, (scale * kMoments + moment) * args.size.value + index);
  }
}

// One factor of the similarity. A value x in the window moves it by weight * (flat + by_x * x + by_y * y).
typedef struct {
  Real value;
  Real flat;
  Real by_x;
  Real by_y;
} Factor;

static inline Factor contrast_factor(const Real* means) {
  const Real c2 = splat(0.0009F);
  const Real spread = times_plus(-means[0], means[0], times_plus(-means[1], means[1], means[2]));
  const Real twice_inverse = divided(splat(2), larger(spread, splat(0)) + c2);
  const Real value = times(times_plus(-means[0], means[1], means[3]) + 0.00045F, twice_inverse);
  const Factor factor = {value, times(times_plus(means[0], value, -means[1]), twice_inverse),
                         times(-value, twice_inverse), twice_inverse};
  return factor;
}

static inline Factor with_luminance(Factor contrast, const Real* means) {
  const Real twice_inverse = divided(splat(2), fma(means[0], means[0], fma(means[1], means[1], splat(0.0001F))));
  const Real luminance = times(times_plus(means[0], means[1], splat(0.00005F)), twice_inverse);
  const Real slope = times(times_plus(-means[0], luminance, means[1]), twice_inverse);
  const Factor factor = {times(contrast.value, luminance),
                         times_plus(contrast.value, slope, times(contrast.flat, luminance)),
                         times(contrast.by_x, luminance), times(contrast.by_y, luminance)};
  return factor;
}

// Blurs down, and gives 1 - similarity. `slopes`, indexed [scale][flat, by_x, by_y][value], are the similarity's.
VECTOR_KERNEL void compare_windows(Launch launch, Similarity args, global Status* status, global const float* windows,
                                   global const float* moments, global float* dissimilarity, global float* slopes) {
  const uint at = first_lane(launch);
  if (at >= launch.end) return;
  const Cell cell = cell_at(at, args.grid);
  const uint size = args.size.value;
  Factor factors[kScales];
  for (uint scale = 0; scale < kScales; ++scale) {
    Real means[kMoments] = {splat(0), splat(0), splat(0), splat(0)};
    for (uint other = window_begin(cell.y, scale); other < window_end(cell.y, scale, args.grid.height); ++other) {
      const uint from = scale * kMoments * size + index_in(args.grid, cell.channel, other, cell.x, cell.column);
      const Real weight = tap_weight(windows, args.grid.width.value, cell.y, scale, other);
      for (uint m = 0; m < kMoments; ++m) means[m] = fma(weight, load(moments, from + m * size), means[m]);
    }
    // NOLINTNEXTLINE(modernize-loop-convert): OpenCL C has no such loop
    for (uint m = 0; m < kMoments; ++m) means[m] = checked_and_floored(means[m], status);
    factors[scale] = contrast_factor(means);
    if (scale == kScales - 1) factors[scale] = with_luminance(factors[scale], means);
  }
  for (uint scale = 0; scale < kScales; ++scale) {
    Real others = if_live(splat(1), cell.column, status);
    for (uint other = 0; other < kScales; ++other) {
      if (other != scale) others = times(others, factors[other].value);
    }
    if (scale == 0) store(checked_and_floored(fma(-others, factors[0].value, splat(1)), status), dissimilarity, at);
    const uint to = scale * kSlopes * size + at;
    store(checked_and_floored(others * factors[scale].flat, status), slopes, to);
    store(checked_and_floored(others * factors[scale].by_x, status), slopes, to + size);
    store(checked_and_floored(others * factors[scale].by_y, status), slopes, to + 2 * size);
  }
}

// The transpose of the blur down, for the gradient. One lane for each value of `slopes`.
VECTOR_KERNEL void spread_up(Launch launch, Similarity args, global Status* status, global const float* windows,
                             global const float* slopes, global float* spread) {
  const uint at = first_lane(launch);
  if (at >= launch.end) return;
  const uint scale = quotient(at, args.size) / kSlopes;
  const Cell cell = cell_at(at, args.grid);
  Real sum = splat(0);
  for (uint other = window_begin(cell.y, scale); other < window_end(cell.y, scale, args.grid.height); ++other) {
    const Real slope = load(slopes, index_in(args.grid, cell.channel, other, cell.x, cell.column));
    sum = fma(tap_weight(windows, args.grid.width.value, other, scale, cell.y), slope, sum);
  }
  store(checked_and_floored(sum, status), spread, at);
}

// The transpose of the blur across. It adds the similarity's gradient to `gradient`.
VECTOR_KERNEL void spread_across(Launch launch, Similarity args, global Status* status, global const float* windows,
                                 global const float* spread, global const float* outputs, global const float* targets,
                                 global float* gradient) {
  const uint at = first_lane(launch);
  if (at >= launch.end) return;
  const Cell cell = cell_at(at, args.grid);
  const uint size = args.size.value;
  Real sums[kSlopes] = {splat(0), splat(0), splat(0)};
  for (uint scale = 0; scale < kScales; ++scale) {
    for (uint other = window_begin(cell.x, scale); other < window_end(cell.x, scale, args.grid.width); ++other) {
      const uint from = scale * kSlopes * size + index_in(args.grid, cell.channel, cell.y, other, cell.column);
      const Real weight = tap_weight(windows, 0, other, scale, cell.x);
      for (uint s = 0; s < kSlopes; ++s) sums[s] = fma(weight, load(spread, from + s * size), sums[s]);
    }
  }
  const Real rise = times_plus(floored(sums[2]), load(targets, at), fma(floored(sums[1]), load(outputs, at), sums[0]));
  const Real per_value = divided(splat(-args.weight), to_real(splat_word(status->pass.live * args.rows)));
  store(checked_and_floored(fma(rise, per_value, load(gradient, at)), status), gradient, at);
}
