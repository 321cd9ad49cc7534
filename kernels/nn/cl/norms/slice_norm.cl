// Layer, RMS and group norm. `stats` has two rows, with a column for each slice: forward its mean and its inverse
// deviation, and backward the means of g and of g * z. Here z is the normalised value, and g its gradient. For RMS norm
// the first row is 0.

static inline uint first_of_slice(uint slice, SliceNorm args) {
  return quotient(slice, args.columns) * args.rows.value * args.columns.value + rest_of(slice, args.columns);
}

static inline uint slice_at(uint index, SliceNorm args) {
  return quotient(quotient(index, args.columns), args.rows) * args.columns.value + rest_of(index, args.columns);
}

// Lane (part, slice) takes the rows part, part + parts, ... Forward it gives their mean and their sum of squares about
// that mean. Backward it gives the sums of g and of g * z. `sums` is indexed [part][which of the two][slice].
VECTOR_KERNEL void slice_sums(Launch launch, SliceNorm args, global Status* status, global const float* state,
                              ConstBatch values, ConstBatch gradient, global float* sums) {
  const uint at = first_lane(launch);
  if (at >= launch.end) return;
  const uint part = quotient(at, args.slices);
  const uint slice = rest_of(at, args.slices);
  const uint first = first_of_slice(slice, args);
  const uint turns = turns_from(part, args.rows.value, args.parts);
  Real plain = splat(0);
  Real weighted = splat(0);
  if (args.is_backward != 0) {
    UNROLLED_BY_8
    for (uint turn = 0, row = part; turn < turns; ++turn, row += args.parts.value) {
      const uint index = first + row * args.columns.value;
      const Real a =
          times(load_batch(gradient, index), splat(state[args.weight + quotient(index, args.channel_length)]));
      if (args.is_centred != 0) plain += a;
      weighted = fma(a, load_batch(values, index), weighted);
    }
  } else {
    const Real centre = args.is_centred != 0 ? load_batch(values, first + part * args.columns.value) : splat(0);
    UNROLLED_BY_8
    for (uint turn = 0, row = part; turn < turns; ++turn, row += args.parts.value) {
      const Real a = load_batch(values, first + row * args.columns.value) - centre;
      if (args.is_centred != 0) plain += a;
      weighted = fma(a, a, weighted);
    }
    const Real shift = divided(plain, to_real(splat_word(turns)));
    weighted = larger(checked_and_floored(fma(-shift, plain, weighted), status), splat(0));
    plain = centre + shift;
  }
  store(checked_and_floored(plain, status), sums, 2 * part * args.slices.value + slice);
  store(checked_and_floored(weighted, status), sums, (2 * part + 1) * args.slices.value + slice);
}

// Forward, it joins the parts by their means, so an outlier costs no precision.
VECTOR_KERNEL void slice_stats(Launch launch, SliceNorm args, global Status* status, global const float* sums,
                               global float* stats) {
  const uint slice = first_lane(launch);
  if (slice >= launch.end) return;
  const bool is_forward = args.is_backward == 0;
  const uint stride = 2 * args.slices.value;
  const Real per_row = reciprocal(to_real(splat_word(args.rows.value)));
  const Real centre = is_forward ? load(sums, slice) : splat(0);
  Real first = splat(0);
  Real second = splat(0);
  // The first parts may have one row more than the others. Loops without a branch let a GPU read ahead.
  const uint rows = is_forward ? quotient(args.rows.value, args.parts) : 1;
  const uint longer = is_forward ? rest_of(args.rows.value, args.parts) : 0;
  UNROLLED_BY_8
  for (uint part = 0; part < args.parts.value; ++part) {
    first = fma(load(sums, part * stride + slice) - centre, to_real(splat_word(rows + (part < longer ? 1 : 0))), first);
    second += load(sums, part * stride + args.slices.value + slice);
  }
  const Real mean = floored(centre + times(first, per_row));
  UNROLLED_BY_8
  for (uint part = 0; part < (is_forward ? args.parts.value : 0); ++part) {
    const Real distance = load(sums, part * stride + slice) - mean;
    second = fma(times(distance, distance), to_real(splat_word(rows + (part < longer ? 1 : 0))), second);
  }
  flag_if_not_finite(magnitude_bits(mean), status);
  second = checked_and_floored(second * per_row, status);
  store(mean, stats, slice);
  store(is_forward ? floored(inverse_root(second + args.epsilon)) : second, stats, args.slices.value + slice);
}

VECTOR_KERNEL void normalize_slices(Launch launch, SliceNorm args, global Status* status, global const float* state,
                                    global const float* stats, ConstBatch in, Batch normalized, Batch out) {
  const uint at = first_lane(launch);
  if (at >= launch.end) return;
  const uint slice = slice_at(at, args);
  const uint channel = quotient(at, args.channel_length);
  const Real z = times(load_batch(in, at) - load(stats, slice), load(stats, args.slices.value + slice));
  const float bias = args.has_bias != 0 ? state[args.bias + channel] : 0;
  store_batch(z, normalized, at);
  store_batch(checked_and_floored(fma(z, splat(state[args.weight + channel]), splat(bias)), status), out, at);
}

// dx = (g - mean(g) - z * mean(g * z)) / deviation
VECTOR_KERNEL void normalize_slices_backward(Launch launch, SliceNorm args, global Status* status,
                                             global const float* state, global const float* forward_stats,
                                             global const float* stats, ConstBatch normalized, ConstBatch gradient,
                                             ConstBatch addend, Batch out) {
  const uint at = first_lane(launch);
  if (at >= launch.end) return;
  const uint slice = slice_at(at, args);
  const Real g = times(load_batch(gradient, at), splat(state[args.weight + quotient(at, args.channel_length)]));
  const Real centred =
      times_plus(-load_batch(normalized, at), load(stats, args.slices.value + slice), g - load(stats, slice));
  const Real value = times(centred, load(forward_stats, args.slices.value + slice));
  store_batch(
      checked_and_floored(args.has_addend != 0 ? load_batch(addend, at) + as_stored(value, out) : value, status), out,
      at);
}
