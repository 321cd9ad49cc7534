// Rounds the operands of integer products to bytes. The maxima are the bits of magnitudes, which are ordered as the
// magnitudes are, and a maximum does not depend on the order in which it is raised.

VECTOR_KERNEL void clear_maxima(Launch launch, Copy args, global Status* status, global float* maxima) {
  const uint at = first_lane(launch);
  if (at < launch.end) store(splat(0), maxima, at);
}

// Sees the matrix as lines that are one period long. A lane takes one column of kLinesOfALane such lines.
static inline void measure_columns(uint lane, Rounding args, ConstBatch in, global uint* maxima) {
  const uint periods = args.planes * args.rows.value * quotient(args.columns, args.period);
  const uint first = quotient(lane, args.period) * kLinesOfALane;
  const uint column = rest_of(lane, args.period);
  Word largest = splat_word(0);
  for (uint period = first; period < min(first + kLinesOfALane, periods); ++period)
    largest = max(largest, magnitude_bits(load_batch(in, period * args.period.value + column)));
  UNROLLED
  for (uint i = 0; i < LANES; ++i) atomic_max(maxima + args.column_maxima + column + i, lane_of(largest, i));
}

// kLanesOfAPiece lanes share a piece of one row.
static inline void measure_row(uint lane, uint pieces, Rounding args, ConstBatch in, global uint* maxima) {
  const uint line = lane / kLanesOfAPiece / pieces;
  const uint first = lane / kLanesOfAPiece % pieces * kColumnsOfAPiece;
  Word largest = splat_word(0);
  for (uint column = first + lane % kLanesOfAPiece; column < min(first + kColumnsOfAPiece, args.columns);
       column += kLanesOfAPiece) {
    largest = max(largest, magnitude_bits(load_batch(in, line * args.columns + column)));
  }
  uint most = 0;
  UNROLLED
  for (uint i = 0; i < LANES; ++i) most = max(most, lane_of(largest, i));
  atomic_max(maxima + args.row_maxima + rest_of(line, args.rows), most);
}

// The first lanes raise the maxima of the rows, and the others those of the columns.
static inline void measure_lane(uint at, Rounding args, ConstBatch in, global uint* maxima) {
  const uint pieces = (args.columns + kColumnsOfAPiece - 1) / kColumnsOfAPiece;
  const uint row_lanes = args.planes * args.rows.value * pieces * kLanesOfAPiece;
  if (at < row_lanes) {
    measure_row(at, pieces, args, in + args.offset, maxima);
  } else {
    measure_columns(at - row_lanes, args, in + args.offset, maxima);
  }
}

VECTOR_KERNEL void measure_matrix(Launch launch, Rounding args, global Status* status, ConstBatch in,
                                  global uint* maxima) {
  const uint at = first_lane(launch);
  if (at < launch.end) measure_lane(at, args, in, maxima);
}

// Four rows of one column of the lines.
typedef struct {
  uint quad;
  uint first_row;   // in its plane
  uint first_line;  // among all rows
  uint padded_column;
  uint column;  // of the matrix; it is past the last if this one is padding
} QuadPlace;

static inline QuadPlace quad_place(uint quad, uint padded_column, Rounding args) {
  const uint within_period = rest_of(padded_column, args.padded_period);
  const uint first_row = 4 * rest_of(quad, args.row_quads);
  const QuadPlace place = {quad, first_row, quotient(quad, args.row_quads) * args.rows.value + first_row, padded_column,
                           quotient(padded_column, args.padded_period) * args.period.value +
                               rest_of(within_period, args.period) +
                               quotient(within_period, args.period) * args.band_step - args.band_start};
  return place;
}

static inline void load_quad(QuadPlace place, Rounding args, ConstBatch in, Real* values) {
  UNROLLED
  for (uint i = 0; i < 4; ++i) {
    const bool exists = place.column < args.columns && place.first_row + i < args.rows.value;
    values[i] = exists ? load_batch(in, args.offset + (place.first_line + i) * args.columns + place.column) : splat(0);
  }
}

static inline uint column_maximum_at(uint padded_column, Rounding args) {
  return args.column_maxima + rest_of(rest_of(padded_column, args.padded_period), args.period);
}

// reciprocal() cannot scale 2^80 or more, so that counts as infinite.
static inline void flag_if_too_large(Real maxima, global Status* status) {
  flag_if_not_finite(bits_of(maxima * 0x1p48F), status);
}

// Of the random bits: a key, plus the column's number with the samples last.
static inline Word counter_at(uint column, Rounding args, global const Status* status) {
  Word counter = count_from(column);
  if (args.layout.sample_stride.value > 1) {
    const Coordinates own = coordinates_at(column, args.layout);
    counter = own.row * args.layout.samples.value + own.sample;
  }
  return counter + scrambled(splat_word(args.key + status->pass.draw));
}

// Stores each form that the flags ask for.
__attribute__((always_inline)) static inline void round_quad(QuadPlace place, Rounding args, const Real* values,
                                                             const Real* row_factors, Real column_factors,
                                                             bool is_random, Word counter, global uchar* signs,
                                                             global uchar* lines, global float* quads) {
  Word noise[4];
  UNROLLED
  for (uint i = 0; i < 4; ++i) {
    // 2^14 for each form rounds to the nearest.
    noise[i] = is_random ? scrambled(counter + (place.first_line + i) * args.columns) : splat_word(0x40004000U);
    if ((args.flags & kMakesLines) != 0 && place.first_row + i < args.rows.value) {
      store_bytes(quantized(values[i], row_factors[i], noise[i] >> 16 & 0x7FFFU), lines,
                  (place.first_line + i) * args.padded_columns.value + place.padded_column);
    }
  }
  if (place.column >= args.columns) return;
  if ((args.flags & kMakesQuads) != 0) {
    Word packed = splat_word(0);
    UNROLLED
    for (uint i = 0; i < 4; ++i) packed |= (quantized(values[i], column_factors, noise[i] & 0x7FFFU) & 0xFFU) << 8 * i;
    store(from_bits(packed), quads, place.quad * args.columns + place.column);
  }
  if ((args.flags & kMakesSigns) != 0) {
    Word positive = splat_word(0);
    UNROLLED
    for (uint i = 0; i < 4; ++i) positive |= values[i] > 0.0F ? splat_word(1U << i) : splat_word(0);
    store_bytes(positive, signs, place.quad * args.columns + place.column);
  }
}

static inline void round_lane(uint at, Rounding args, global Status* status, ConstBatch in, global const float* maxima,
                              global uchar* signs, global uchar* lines, global float* quads) {
  const QuadPlace place = quad_place(quotient(at, args.padded_columns), rest_of(at, args.padded_columns), args);
  Real values[4];
  load_quad(place, args, in, values);
  Real row_factors[4];
  UNROLLED
  for (uint i = 0; i < 4; ++i) row_factors[i] = inverse_scale(splat(maxima[args.row_maxima + place.first_row + i]));
  const Real column_maxima = load(maxima, column_maximum_at(place.padded_column, args));
  flag_if_too_large(column_maxima, status);
  const bool is_random = (args.flags & kRoundsAtRandom) != 0;
  round_quad(place, args, values, row_factors, inverse_scale(column_maxima), is_random,
             is_random ? counter_at(place.column, args, status) : splat_word(0), signs, lines, quads);
}

VECTOR_KERNEL void round_matrix(Launch launch, Rounding args, global Status* status, ConstBatch in,
                                global const float* maxima, global uchar* signs, global uchar* lines,
                                global float* quads) {
  const uint at = first_lane(launch);
  if (at < launch.end) round_lane(at, args, status, in, maxima, signs, lines, quads);
}

// Finds by bisection the listed matrix that this lane belongs to. `which` is kMeasuringLanes or kRoundingLanes.
static inline global const ListedWeights* weights_at(uint at, uint which, WeightsList args,
                                                     global const ListedWeights* list) {
  for (uint count = args.count; count > 1; count -= count / 2) {
    if (list[count / 2].first_lanes[which] <= at) list += count / 2;
  }
  return list;
}

// NVIDIA's compiler would read a struct byte by byte. Mesa's CPU device crashes on one that is filled word by word.
static inline Rounding matrix_of(global const ListedWeights* weights) {
#ifdef __NV_CL_C_VERSION
  Rounding matrix;
  UNROLLED
  for (uint i = 0; i < sizeof matrix / sizeof(uint); ++i) ((uint*)&matrix)[i] = ((global const uint*)weights)[i];
  return matrix;
#else
  return weights->matrix;
#endif
}

VECTOR_KERNEL void measure_weights(Launch launch, WeightsList args, global Status* status,
                                   global const ListedWeights* list, ConstBatch state, global uint* maxima) {
  const uint at = first_lane(launch);
  if (at >= launch.end) return;
  global const ListedWeights* own = weights_at(at, kMeasuringLanes, args, list);
  measure_lane(at - own->first_lanes[kMeasuringLanes], matrix_of(own), state, maxima);
}

VECTOR_KERNEL void round_weights(Launch launch, WeightsList args, global Status* status,
                                 global const ListedWeights* list, ConstBatch state, global const float* maxima,
                                 global float* rounded) {
  const uint at = first_lane(launch);
  if (at >= launch.end) return;
  global const ListedWeights* own = weights_at(at, kRoundingLanes, args, list);
  global uchar* lines =
      (global uchar*)(rounded + own->lines);  // NOLINT(google-readability-casting): OpenCL C has no other
  round_lane(at - own->first_lanes[kRoundingLanes], matrix_of(own), status, state, maxima, /*signs=*/lines, lines,
             rounded + own->quads);
}
