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

static inline Real mean_over_head(Real sum, HeadOperands args, global Status* status) {
  return divided(checked_and_floored(sum, status), to_real(splat_word(args.head_size)));
}

// 1 / sqrt(mean(x^2) + epsilon)
static inline Real inverse_rms(Real squares, HeadOperands args, global Status* status) {
  return floored(inverse_root(mean_over_head(squares, args, status) + args.epsilon));
}

static inline Real sum_of_squares(ConstBatch x, HeadOperands args) {
  Real sum = splat(0);
  UNROLLED_BY_8
  for (uint i = 0; i < args.head_size; ++i)
    sum = fma(load_batch(x, i * args.places.value), load_batch(x, i * args.places.value), sum);
  return sum;
}

// In a head of an odd size, which is never turned, the last two pairs share their high channel.
static inline uint count_of_pairs(HeadOperands args) { return (args.head_size + 1) / 2; }
static inline uint partner_of(uint low, HeadOperands args) {
  return min(low + count_of_pairs(args), args.head_size - 1);
}

static inline Pair load_pair(ConstBatch head, uint low, HeadOperands args) {
  const Pair pair = {load_batch(head, low * args.places.value),
                     load_batch(head, partner_of(low, args) * args.places.value)};
  return pair;
}

// As checked_and_floored(), but the caller raises the alarm, once.
static inline Real noted_and_floored(Real value, Word* largest) {
  *largest = max(*largest, magnitude_bits(value));
  return floored(value);
}

static inline void store_pair(Pair pair, Batch head, uint low, HeadOperands args, Word* largest) {
  store_batch(noted_and_floored(pair.low, largest), head, low * args.places.value);
  store_batch(noted_and_floored(pair.high, largest), head, partner_of(low, args) * args.places.value);
}

// One head at one place.
typedef struct {
  uint in_projection;  // where its first channel lies
  uint in_operands;    // likewise, for the first of its sharers
  uint sharers;
  uint weights;  // of its norm, in the state
  bool has_norm;
  bool turns;
} OperandHead;

static inline OperandHead operand_head_at(uint in_projection, uint in_operands, uint place, HeadOperands args) {
  const uint role = quotient(in_operands, args.heads);
  const uint size = args.head_size * args.places.value;
  const OperandHead head = {in_projection * size + place,
                            in_operands * size + place,
                            role == kQueries ? 1 : args.sharers.value,
                            role == kQueries ? args.query_weight : args.key_weight,
                            args.has_norms != 0 && role != kValues,
                            args.rotates != 0 && role != kValues};
  return head;
}

// By its number among the operands' heads, or among the projection's.
static inline OperandHead head_of_operands(uint number, uint place, HeadOperands args) {
  const uint queries = args.heads.value;
  return operand_head_at(number < queries ? number : queries + quotient(number - queries, args.sharers), number, place,
                         args);
}
static inline OperandHead head_of_projection(uint number, uint place, HeadOperands args) {
  const uint queries = args.heads.value;
  return operand_head_at(number, number < queries ? number : queries + (number - queries) * args.sharers.value, place,
                         args);
}

static inline Pair operand_of(Pair pair, uint low, OperandHead head, Real factor, Word positions, HeadOperands args,
                              global const float* state, global const uint* steps) {
  if (head.has_norm) {
    pair.low = times(times(pair.low, factor), splat(state[head.weights + low]));
    pair.high = times(times(pair.high, factor), splat(state[head.weights + partner_of(low, args)]));
  }
  return head.turns ? turned(pair, positions * steps[low], false) : pair;
}

VECTOR_KERNEL void make_operands(Launch launch, HeadOperands args, global Status* status,
                                 global const float* restrict state, global const uint* restrict steps,
                                 ConstBatch APART projected, Batch APART operands) {
  const uint at = first_lane(launch);
  if (at >= launch.end) return;
  const OperandHead head = head_of_operands(quotient(at, args.places), rest_of(at, args.places), args);
  ConstBatch in = projected + head.in_projection;
  const Real factor = head.has_norm ? inverse_rms(sum_of_squares(in, args), args, status) : splat(1);
  const Word positions = positions_at(rest_of(at, args.places), args, status);
  Word largest = splat_word(0);
  for (uint low = 0; low < count_of_pairs(args); ++low) {
    store_pair(operand_of(load_pair(in, low, args), low, head, factor, positions, args, state, steps),
               operands + head.in_operands, low, args, &largest);
  }
  flag_if_not_finite(largest, status);
}

static inline Pair with_sharer(Pair sum, uint sharer, uint low, OperandHead head, HeadOperands args,
                               ConstBatch of_operands) {
  const Pair other =
      load_pair(of_operands + (head.in_operands + sharer * args.head_size * args.places.value), low, args);
  const Pair both = {sum.low + other.low, sum.high + other.high};
  return both;
}

// With g the gradient of z w: dx = (g w - z mean(g w z)) / sqrt(mean(x^2) + epsilon).
static inline Real gradient_before_norm(Real weighted, Real normalized, Real mean, Real factor) {
  return times_plus(-normalized, mean, weighted) * factor;
}

// It also stores z.
static inline void head_norm_backward(HeadOperands args, global Status* status, global const float* weights,
                                      ConstBatch x, ConstBatch g, Batch z, Batch dx, Word* largest) {
  const uint stride = args.places.value;
  const Real factor = inverse_rms(sum_of_squares(x, args), args, status);
  Real sum = splat(0);
  for (uint i = 0; i < args.head_size; ++i)
    sum = fma(times(load_batch(g, i * stride), splat(weights[i])), times(load_batch(x, i * stride), factor), sum);
  const Real mean = mean_over_head(sum, args, status);
  for (uint i = 0; i < args.head_size; ++i) {
    const Real normalized = times(load_batch(x, i * stride), factor);
    const Real weighted = times(load_batch(g, i * stride), splat(weights[i]));
    store_batch(normalized, z, i * stride);
    store_batch(noted_and_floored(gradient_before_norm(weighted, normalized, mean, factor), largest), dx, i * stride);
  }
}

// A lane does one head of the projection. With norms, it leaves z and g for the gradients of their weights.
VECTOR_KERNEL void make_operands_backward(Launch launch, HeadOperands args, global Status* status,
                                          global const float* restrict state, global const uint* restrict steps,
                                          ConstBatch APART projected, ConstBatch APART of_operands,
                                          Batch APART normalized, Batch APART of_norms, Batch APART of_projected) {
  const uint at = first_lane(launch);
  if (at >= launch.end) return;
  const OperandHead head = head_of_projection(quotient(at, args.places), rest_of(at, args.places), args);
  const uint own = head.in_projection;
  Batch out = (head.has_norm ? of_norms : of_projected) + own;
  const Word positions = positions_at(rest_of(at, args.places), args, status);
  Word largest = splat_word(0);
  for (uint low = 0; low < count_of_pairs(args); ++low) {
    Pair pair = load_pair(of_operands + head.in_operands, low, args);
    for (uint sharer = 1; sharer < head.sharers; ++sharer)
      pair = with_sharer(pair, sharer, low, head, args, of_operands);
    store_pair(head.turns ? turned(pair, positions * steps[low], true) : pair, out, low, args, &largest);
  }
  if (head.has_norm)
    head_norm_backward(args, status, state + head.weights, projected + own, out, normalized + own, of_projected + own,
                       &largest);
  flag_if_not_finite(largest, status);
}
