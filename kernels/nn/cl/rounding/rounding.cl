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
  for (uint i = 0; i < LANES; ++i)
    atomic_max(maxima + first_column_maximum(first, args) + column + i, lane_of(largest, i));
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

// It must stay within the plane.
static inline QuadPlace below(QuadPlace place, uint quads) {
  const QuadPlace lower = {place.quad + quads, place.first_row + 4 * quads, place.first_line + 4 * quads,
                           place.padded_column, place.column};
  return lower;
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

// Stores the lines, the quads and the signs, as far as the flags ask for them. Gives the word of the quads.
__attribute__((always_inline)) static inline Word round_quad(QuadPlace place, Rounding args, const Real* values,
                                                             const Real* row_factors, Real column_factors,
                                                             bool is_random, bool shares_hash, Word counter,
                                                             global uchar* signs, global uchar* lines,
                                                             global float* quads) {
  Word noise[4];
  UNROLLED
  for (uint i = 0; i < 4; ++i) {
    if (!is_random) {
      noise[i] = splat_word(0x40004000U);  // 2^14 for each form rounds to the nearest
    } else if (shares_hash && i > 0) {
      noise[i] = noise[i - 1] * 0x9E3779B1U;  // an odd factor leaves the bits uniform
    } else {
      noise[i] = scrambled(counter + (place.first_line + i) * args.columns);
    }
    if ((args.flags & kMakesLines) != 0 && place.first_row + i < args.rows.value) {
      store_bytes(quantized(values[i], row_factors[i], noise[i] >> 16 & 0x7FFFU), lines,
                  (place.first_line + i) * args.padded_columns.value + place.padded_column);
    }
  }
  Word packed = splat_word(0);
  if (place.column >= args.columns) return packed;
  if ((args.flags & (kMakesQuads | kMakesColumns)) != 0) {
    UNROLLED
    for (uint i = 0; i < 4; ++i) packed |= (quantized(values[i], column_factors, noise[i] & 0x7FFFU) & 0xFFU) << 8 * i;
  }
  if ((args.flags & kMakesQuads) != 0) store(from_bits(packed), quads, place.quad * args.columns + place.column);
  if ((args.flags & kMakesSigns) != 0) {
    Word positive = splat_word(0);
    UNROLLED
    for (uint i = 0; i < 4; ++i) positive |= values[i] > 0.0F ? splat_word(1U << i) : splat_word(0);
    store_bytes(positive, signs, place.quad * args.columns + place.column);
  }
  return packed;
}

// Rounds so many quads, one below another, and gives their words. All loads come before the first store.
__attribute__((always_inline)) static inline void round_lane(uint at, uint count, Rounding args, global Status* status,
                                                             ConstBatch in, global const float* maxima,
                                                             global uchar* signs, global uchar* lines,
                                                             global float* quads, Word* words) {
  const QuadPlace first = quad_place(count * quotient(at, args.padded_columns), rest_of(at, args.padded_columns), args);
  Real values[kQuadsOfAWeightLane][4];
  Real row_factors[kQuadsOfAWeightLane][4];
  UNROLLED
  for (uint n = 0; n < count; ++n) {
    load_quad(below(first, n), args, in, values[n]);
    UNROLLED
    for (uint i = 0; i < 4; ++i)
      row_factors[n][i] = inverse_scale(splat(maxima[args.row_maxima + first.first_row + 4 * n + i]));
  }
  const Real column_maxima = load(maxima, column_maximum_at(first.padded_column, args));
  flag_if_too_large(column_maxima, status);
  const bool is_random = count == 1 && (args.flags & kRoundsAtRandom) != 0;
  const Word counter = is_random ? counter_at(first.column, args, status) : splat_word(0);
  UNROLLED
  for (uint n = 0; n < count; ++n) {
    words[n] = round_quad(below(first, n), args, values[n], row_factors[n], inverse_scale(column_maxima), is_random,
                          HOLDS_HALVES(in), counter, signs, lines, quads);
  }
}

VECTOR_KERNEL void round_matrix(Launch launch, Rounding args, global Status* status, ConstBatch in,
                                global const float* maxima, global uchar* signs, global uchar* lines,
                                global float* quads) {
  const uint at = first_lane(launch);
  Word word;
  if (at < launch.end) round_lane(at, 1, args, status, in, maxima, signs, lines, quads, &word);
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
  const Rounding matrix = matrix_of(own);
  const uint lane = at - own->first_lanes[kRoundingLanes];
  const uint columns = own->columns + kQuadsOfAWeightLane * quotient(lane, matrix.padded_columns);
  Word words[kQuadsOfAWeightLane];
  round_lane(lane, kQuadsOfAWeightLane, matrix, status, state, maxima, /*signs=*/lines, lines, rounded + own->quads,
             words);
  if ((matrix.flags & kMakesColumns) == 0) return;
  UNROLLED
  for (uint i = 0; i < LANES; ++i) {
    store_four_words(lane_of(words[0], i), lane_of(words[1], i), lane_of(words[2], i), lane_of(words[3], i), rounded,
                     columns + (rest_of(lane, matrix.padded_columns) + i) * matrix.planes * matrix.row_quads.value);
  }
}
