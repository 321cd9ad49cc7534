// Layer norm and group norm. `facts` has two rows, with a column for each slice: forward its mean and its inverse
// deviation, and backward the means of g and of g * z. Here z is the normalised value, and g its gradient.

static inline uint first_of_slice(uint slice, SliceNorm job) {
  return quotient(slice, job.columns) * job.rows.value * job.columns.value + rest_of(slice, job.columns);
}

static inline uint slice_at(uint index, SliceNorm job) {
  return quotient(quotient(index, job.columns), job.rows) * job.columns.value + rest_of(index, job.columns);
}

// Lane (part, slice) takes the rows part, part + parts, ... Forward it gives their mean and their sum of squares about
// that mean. Backward it gives the sums of g and of g * z. `sums` is indexed [part][which of the two][slice].
VECTOR_KERNEL void slice_sums(Launch launch, SliceNorm job, global Status* status, global const float* state,
                              global const float* values, global const float* gradient, global float* sums) {
  const uint at = first_lane(launch);
  if (at >= launch.end) return;
  const uint part = quotient(at, job.slices);
  const uint slice = rest_of(at, job.slices);
  const uint first = first_of_slice(slice, job);
  const uint turns = turns_from(part, job.rows.value, job.parts);
  Real plain = splat(0);
  Real weighted = splat(0);
  if (job.is_backward != 0) {
    UNROLLED_BY_8
    for (uint turn = 0, row = part; turn < turns; ++turn, row += job.parts.value) {
      const uint index = first + row * job.columns.value;
      const Real a = times(load(gradient, index), splat(state[job.weight + quotient(index, job.channel_length)]));
      plain += a;
      weighted = fma(a, load(values, index), weighted);
    }
  } else {
    const Real centre = load(values, first + part * job.columns.value);
    UNROLLED_BY_8
    for (uint turn = 0, row = part; turn < turns; ++turn, row += job.parts.value) {
      const Real a = load(values, first + row * job.columns.value) - centre;
      plain += a;
      weighted = fma(a, a, weighted);
    }
    const Real shift = divided(plain, to_real(splat_word(turns)));
    weighted = larger(settled(fma(-shift, plain, weighted), launch, status), splat(0));
    plain = centre + shift;
  }
  store(settled(plain, launch, status), sums, 2 * part * job.slices.value + slice);
  store(settled(weighted, launch, status), sums, (2 * part + 1) * job.slices.value + slice);
}

// Forward, it joins the parts by their means, so an outlier costs no precision.
VECTOR_KERNEL void slice_facts(Launch launch, SliceNorm job, global Status* status, global const float* sums,
                               global float* facts) {
  const uint slice = first_lane(launch);
  if (slice >= launch.end) return;
  const bool is_forward = job.is_backward == 0;
  const uint step = 2 * job.slices.value;
  const Real per_row = reciprocal(to_real(splat_word(job.rows.value)));
  const Real centre = is_forward ? load(sums, slice) : splat(0);
  Real first = splat(0);
  Real second = splat(0);
  UNROLLED_BY_8
  for (uint part = 0; part < job.parts.value; ++part) {
    const Real weight = to_real(splat_word(is_forward ? turns_from(part, job.rows.value, job.parts) : 1));
    first = fma(load(sums, part * step + slice) - centre, weight, first);
    second += load(sums, part * step + job.slices.value + slice);
  }
  const Real mean = settled(centre + times(first, per_row), launch, status);
  UNROLLED_BY_8
  for (uint part = 0; part < (is_forward ? job.parts.value : 0); ++part) {
    const Real distance = load(sums, part * step + slice) - mean;
    second = fma(times(distance, distance), to_real(splat_word(turns_from(part, job.rows.value, job.parts))), second);
  }
  second = settled(second * per_row, launch, status);
  store(mean, facts, slice);
  store(is_forward ? floored(inverse_root(second + 1e-5F)) : second, facts, job.slices.value + slice);
}

VECTOR_KERNEL void normalize_slices(Launch launch, SliceNorm job, global Status* status, global const float* state,
                                    global const float* facts, global const float* in, global float* normalized,
                                    global float* out) {
  const uint at = first_lane(launch);
  if (at >= launch.end) return;
  const uint slice = slice_at(at, job);
  const uint channel = quotient(at, job.channel_length);
  const Real z = times(load(in, at) - load(facts, slice), load(facts, job.slices.value + slice));
  const float bias = job.has_bias != 0 ? state[job.bias + channel] : 0;
  store(z, normalized, at);
  store(settled(fma(z, splat(state[job.weight + channel]), splat(bias)), launch, status), out, at);
}

// dx = (g - mean(g) - z * mean(g * z)) / deviation
VECTOR_KERNEL void normalize_slices_backward(Launch launch, SliceNorm job, global Status* status,
                                             global const float* state, global const float* forward_facts,
                                             global const float* facts, global const float* normalized,
                                             global const float* gradient, global const float* addend,
                                             global float* out) {
  const uint at = first_lane(launch);
  if (at >= launch.end) return;
  const uint slice = slice_at(at, job);
  const Real g = times(load(gradient, at), splat(state[job.weight + quotient(at, job.channel_length)]));
  const Real centred = times_plus(-load(normalized, at), load(facts, job.slices.value + slice), g - load(facts, slice));
  const Real value = times(centred, load(forward_facts, job.slices.value + slice));
  store(settled(job.has_addend != 0 ? load(addend, at) + value : value, launch, status), out, at);
}
