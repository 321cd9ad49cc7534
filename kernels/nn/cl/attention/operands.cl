// From attention's projection to its operands, and back. A lane does one head at one place.
//
// Maths  A query or key x first becomes z w, where z = x / sqrt(mean(x^2) + epsilon). Then its channels i and
//        i + size / 2 are turned, as a point in the plane, by the position times steps[i] (Su et al., 2021). Each key
//        and value is repeated for the queries that share it.
// Turns  A whole turn is 2^32, so an angle wraps round exactly, however late the position.

enum { kQueries, kKeys, kValues };

typedef struct {
  Real low;
  Real high;
} Pair;

static inline Real cosine_of_fixed_turns(Word turns) {
  return cosine_of_turns(times(to_real((turns + 128U) >> 8), splat(0x1p-24F)));
}

static inline Pair turned(Pair pair, Word turns, bool is_backward) {
  const Real cosine = cosine_of_fixed_turns(turns);
  const Real forward_sine = cosine_of_fixed_turns(turns - 0x40000000U);
  const Real sine = is_backward ? -forward_sine : forward_sine;
  const Pair result = {fma(pair.low, cosine, times(pair.high, -sine)), fma(pair.high, cosine, times(pair.low, sine))};
  return result;
}

static inline Word positions_at(uint place, HeadOperands args, global const Status* status) {
  const Coordinates own = coordinates_at(place, args.layout);
  return args.is_window != 0 ? own.sample + status->pass.position : own.row;
}

// 1 / sqrt(mean(x^2) + epsilon)
static inline Real inverse_rms(ConstBatch x, HeadOperands args, global Status* status) {
  Real sum = splat(0);
  UNROLLED_BY_8
  for (uint i = 0; i < args.head_size; ++i)
    sum = fma(load_batch(x, i * args.places.value), load_batch(x, i * args.places.value), sum);
  const Real mean = divided(checked_and_floored(sum, status), to_real(splat_word(args.head_size)));
  return floored(inverse_root(mean + args.epsilon));
}

// In a head of an odd size, which is never turned, the last two pairs share their high channel.
static inline uint count_of_pairs(HeadOperands args) { return (args.head_size + 1) / 2; }
static inline uint partner_of(uint low, HeadOperands args) {
  return min(low + count_of_pairs(args), args.head_size - 1);
}

// As checked_and_floored(), but the caller raises the alarm, once.
static inline Real noted_and_floored(Real value, Word* largest) {
  *largest = max(*largest, magnitude_bits(value));
  return floored(value);
}

VECTOR_KERNEL void make_operands(Launch launch, HeadOperands args, global Status* status,
                                 global const float* restrict state, global const uint* restrict steps,
                                 ConstBatch APART projected, Batch APART operands) {
  const uint at = first_lane(launch);
  if (at >= launch.end) return;
  const uint stride = args.places.value;
  const uint place = rest_of(at, args.places);
  const uint head = quotient(at, args.places);
  const uint role = quotient(head, args.heads);
  const uint source = role == kQueries ? head : args.heads.value + quotient(head - args.heads.value, args.sharers);
  ConstBatch in = projected + source * args.head_size * stride + place;
  Batch out = operands + head * args.head_size * stride + place;
  global const float* weights = state + (role == kQueries ? args.query_weight : args.key_weight);
  const bool has_norm = args.has_norms != 0 && role != kValues;
  const Real factor = has_norm ? inverse_rms(in, args, status) : splat(1);
  const Word positions = positions_at(place, args, status);
  Word largest = splat_word(0);
  UNROLLED_BY_4
  for (uint low = 0; low < count_of_pairs(args); ++low) {
    const uint high = partner_of(low, args);
    Pair pair = {load_batch(in, low * stride), load_batch(in, high * stride)};
    if (has_norm) {
      pair.low = times(times(pair.low, factor), splat(weights[low]));
      pair.high = times(times(pair.high, factor), splat(weights[high]));
    }
    if (args.rotates != 0 && role != kValues) pair = turned(pair, positions * steps[low], false);
    store_batch(noted_and_floored(pair.low, &largest), out, low * stride);
    store_batch(noted_and_floored(pair.high, &largest), out, high * stride);
  }
  flag_if_not_finite(largest, status);
}

// With g the gradient of z w: dx = (g w - z mean(g w z)) / sqrt(mean(x^2) + epsilon). It also stores z.
static inline void head_norm_backward(HeadOperands args, global Status* status, global const float* weights,
                                      ConstBatch x, ConstBatch g, Batch z, Batch dx) {
  const uint stride = args.places.value;
  const Real factor = inverse_rms(x, args, status);
  Real sum = splat(0);
  UNROLLED_BY_8
  for (uint i = 0; i < args.head_size; ++i)
    sum = fma(times(load_batch(g, i * stride), splat(weights[i])), times(load_batch(x, i * stride), factor), sum);
  const Real mean = divided(checked_and_floored(sum, status), to_real(splat_word(args.head_size)));
  Word largest = splat_word(0);
  UNROLLED_BY_8
  for (uint i = 0; i < args.head_size; ++i) {
    const Real normalized = times(load_batch(x, i * stride), factor);
    const Real centred = times_plus(-normalized, mean, times(load_batch(g, i * stride), splat(weights[i])));
    store_batch(normalized, z, i * stride);
    store_batch(noted_and_floored(centred * factor, &largest), dx, i * stride);
  }
  flag_if_not_finite(largest, status);
}

// A lane does one head of the projection. With norms, it leaves z and g for the gradients of their weights.
VECTOR_KERNEL void make_operands_backward(Launch launch, HeadOperands args, global Status* status,
                                          global const float* restrict state, global const uint* restrict steps,
                                          ConstBatch APART projected, ConstBatch APART of_operands,
                                          Batch APART normalized, Batch APART of_norms, Batch APART of_projected) {
  const uint at = first_lane(launch);
  if (at >= launch.end) return;
  const uint stride = args.places.value;
  const uint head_stride = args.head_size * stride;
  const uint place = rest_of(at, args.places);
  const uint head = quotient(at, args.places);
  const uint sharers = head < args.heads.value ? 1 : args.sharers.value;
  const uint first_sharer = head < args.heads.value ? head : args.heads.value + (head - args.heads.value) * sharers;
  const uint role = quotient(first_sharer, args.heads);
  const bool has_norm = args.has_norms != 0 && role != kValues;
  const uint own = head * head_stride + place;
  ConstBatch in = of_operands + first_sharer * head_stride + place;
  Batch out = (has_norm ? of_norms : of_projected) + own;
  const Word positions = positions_at(place, args, status);
  Word largest = splat_word(0);
  UNROLLED_BY_4
  for (uint low = 0; low < count_of_pairs(args); ++low) {
    const uint high = partner_of(low, args);
    Pair pair = {load_batch(in, low * stride), load_batch(in, high * stride)};
    for (uint sharer = 1; sharer < sharers; ++sharer) {
      pair.low += load_batch(in, sharer * head_stride + low * stride);
      pair.high += load_batch(in, sharer * head_stride + high * stride);
    }
    if (args.rotates != 0 && role != kValues) pair = turned(pair, positions * steps[low], true);
    store_batch(noted_and_floored(pair.low, &largest), out, low * stride);
    store_batch(noted_and_floored(pair.high, &largest), out, high * stride);
  }
  flag_if_not_finite(largest, status);
  if (!has_norm) return;
  head_norm_backward(args, status, state + (role == kQueries ? args.query_weight : args.key_weight), projected + own,
                     out, normalized + own, of_projected + own);
}
