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

// Rounds four rows of one column, into each form that the flags ask for.
static inline void round_lane(uint at, Rounding args, global Status* status, ConstBatch in, global const float* maxima,
                              global uchar* signs, global uchar* lines, global float* quads) {
  const uint quad = quotient(at, args.padded_columns);
  const uint padded_column = rest_of(at, args.padded_columns);
  const uint within_period = rest_of(padded_column, args.padded_period);
  const bool is_column = within_period < args.period.value;
  const uint column = quotient(padded_column, args.padded_period) * args.period.value + within_period;
  const uint first_row = 4 * rest_of(quad, args.row_quads);
  const uint first_line = quotient(quad, args.row_quads) * args.rows.value + first_row;

  Real values[4];
  Real row_maxima[4];
  UNROLLED
  for (uint i = 0; i < 4; ++i) {
    const bool exists = is_column && first_row + i < args.rows.value;
    values[i] = exists ? load_batch(in, args.offset + (first_line + i) * args.columns + column) : splat(0);
    row_maxima[i] = splat(maxima[args.row_maxima + first_row + i]);
  }
  const Real column_maxima = load(maxima, args.column_maxima + within_period);
  // reciprocal() cannot scale 2^80 or more, so that counts as infinite.
  flag_if_not_finite(bits_of(column_maxima * 0x1p48F), status);
  const Real column_factors = inverse_scale(column_maxima);

  Word counter = count_from(column);  // of the random bits: a key, plus the column's number with the samples last
  if (args.layout.sample_stride.value > 1) {
    const Coordinates own = coordinates_at(column, args.layout);
    counter = own.row * args.layout.samples.value + own.sample;
  }
  counter += scrambled(splat_word(args.key + status->pass.draw));
  Word packed = splat_word(0);
  Word positive = splat_word(0);
  UNROLLED
  for (uint i = 0; i < 4; ++i) {
    Word noise = splat_word(0x40004000U);  // 2^14 for each form, which rounds to the nearest
    if ((args.flags & kRoundsAtRandom) != 0) noise = scrambled(counter + (first_line + i) * args.columns);
    packed |= (quantized(values[i], column_factors, noise & 0x7FFFU) & 0xFFU) << 8 * i;
    positive |= values[i] > 0.0F ? splat_word(1U << i) : splat_word(0);
    if ((args.flags & kMakesLines) != 0 && first_row + i < args.rows.value) {
      store_bytes(quantized(values[i], inverse_scale(row_maxima[i]), noise >> 16 & 0x7FFFU), lines,
                  (first_line + i) * args.padded_columns.value + padded_column);
    }
  }
  if (is_column && (args.flags & kMakesQuads) != 0) store(from_bits(packed), quads, quad * args.columns + column);
  if (is_column && (args.flags & kMakesSigns) != 0) store_bytes(positive, signs, quad * args.columns + column);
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

VECTOR_KERNEL void measure_weights(Launch launch, WeightsList args, global Status* status,
                                   global const ListedWeights* list, ConstBatch state, global uint* maxima) {
  const uint at = first_lane(launch);
  if (at >= launch.end) return;
  global const ListedWeights* own = weights_at(at, kMeasuringLanes, args, list);
  measure_lane(at - own->first_lanes[kMeasuringLanes], own->matrix, state, maxima);
}

VECTOR_KERNEL void round_weights(Launch launch, WeightsList args, global Status* status,
                                 global const ListedWeights* list, ConstBatch state, global const float* maxima,
                                 global float* rounded) {
  const uint at = first_lane(launch);
  if (at >= launch.end) return;
  global const ListedWeights* own = weights_at(at, kRoundingLanes, args, list);
  global uchar* lines =
      (global uchar*)(rounded + own->lines);  // NOLINT(google-readability-casting): OpenCL C has no other
  round_lane(at - own->first_lanes[kRoundingLanes], own->matrix, status, state, maxima, /*signs=*/lines, lines,
             rounded + own->quads);
}
