// Rounds the operands of integer products to bytes. The maxima are the bits of magnitudes, which are ordered as the
// magnitudes are, and a maximum does not depend on the order in which it is raised.

VECTOR_KERNEL void clear_maxima(Launch launch, Copy job, global Status* status, global float* maxima) {
  const uint at = first_lane(launch);
  if (at < launch.end) store(splat(0), maxima, at);
}

// The matrix is a list of runs. A lane takes one column of kLinesOfALane of them.
static inline void measure_columns(uint lane, Rounding job, global const float* in, global uint* maxima) {
  const uint runs = job.planes * job.rows.value * quotient(job.columns, job.run);
  const uint first = quotient(lane, job.run) * kLinesOfALane;
  const uint column = rest_of(lane, job.run);
  Word largest = splat_word(0);
  for (uint run = first; run < min(first + kLinesOfALane, runs); ++run)
    largest = max(largest, magnitude_bits(load(in, run * job.run.value + column)));
  UNROLLED
  for (uint i = 0; i < LANES; ++i) atomic_max(maxima + job.column_maxima + column + i, lane_of(largest, i));
}

// kLanesOfAPiece lanes share a piece of one row.
static inline void measure_row(uint lane, uint pieces, Rounding job, global const float* in, global uint* maxima) {
  const uint line = lane / kLanesOfAPiece / pieces;
  const uint first = lane / kLanesOfAPiece % pieces * kColumnsOfAPiece;
  Word largest = splat_word(0);
  for (uint column = first + lane % kLanesOfAPiece; column < min(first + kColumnsOfAPiece, job.columns);
       column += kLanesOfAPiece) {
    largest = max(largest, magnitude_bits(load(in, line * job.columns + column)));
  }
  uint most = 0;
  UNROLLED
  for (uint i = 0; i < LANES; ++i) most = max(most, lane_of(largest, i));
  atomic_max(maxima + job.row_maxima + rest_of(line, job.rows), most);
}

// The first lanes raise the maxima of the rows, and the others those of the columns.
static inline void measure_lane(uint at, Rounding job, global const float* in, global uint* maxima) {
  const uint pieces = (job.columns + kColumnsOfAPiece - 1) / kColumnsOfAPiece;
  const uint row_lanes = job.planes * job.rows.value * pieces * kLanesOfAPiece;
  if (at < row_lanes) {
    measure_row(at, pieces, job, in + job.offset, maxima);
  } else {
    measure_columns(at - row_lanes, job, in + job.offset, maxima);
  }
}

VECTOR_KERNEL void measure_matrix(Launch launch, Rounding job, global Status* status, global const float* in,
                                  global uint* maxima) {
  const uint at = first_lane(launch);
  if (at < launch.end) measure_lane(at, job, in, maxima);
}

// The finaliser of MurmurHash3.
static inline Word scrambled(Word word) {
  word = (word ^ word >> 16) * 0x85EBCA6BU;
  word = (word ^ word >> 13) * 0xC2B2AE35U;
  return word ^ word >> 16;
}

// A little less than 1 / step, so that no value passes 127 steps.
static inline Real steps_per_unit(Real maximum) { return reciprocal(larger(maximum, splat(0x1p-40F))) * 126.9999F; }

// Adding 384 leaves 128 plus the value in the low 23 bits, with 15 of them behind the point. `noise` is added to those
// 15, and they are cut off. The result's low byte is the rounded value.
static inline Word in_steps(Real value, Real factor, Word noise) {
  return (bits_of(fma(value, factor, splat(384))) + noise + (128U << 15)) >> 15;
}

// A lane takes four rows of one column.
static inline void round_lane(uint at, Launch launch, Rounding job, global Status* status, global const float* in,
                              global const float* maxima, global uchar* signs, global uchar* lines,
                              global float* quads) {
  const uint quad = quotient(at, job.padded_columns);
  const uint padded_column = rest_of(at, job.padded_columns);
  const uint within_run = rest_of(padded_column, job.padded_run);
  const bool is_column = within_run < job.run.value;
  const uint column = quotient(padded_column, job.padded_run) * job.run.value + within_run;
  const uint first_row = 4 * rest_of(quad, job.row_quads);
  const uint first_line = quotient(quad, job.row_quads) * job.rows.value + first_row;

  Real values[4];
  Real row_maxima[4];
  UNROLLED
  for (uint i = 0; i < 4; ++i) {
    const bool exists = is_column && first_row + i < job.rows.value;
    values[i] = exists ? load(in, job.offset + (first_line + i) * job.columns + column) : splat(0);
    row_maxima[i] = splat(maxima[job.row_maxima + first_row + i]);
  }
  const Real column_maxima = load(maxima, job.column_maxima + within_run);
  // reciprocal() cannot scale 2^80 or more, so that counts as infinite.
  watch(bits_of(column_maxima * 0x1p48F), launch, status);
  const Real column_factors = steps_per_unit(column_maxima);

  const Word key = scrambled(splat_word(job.key + launch.draw));
  Word packed = splat_word(0);
  Word positive = splat_word(0);
  UNROLLED
  for (uint i = 0; i < 4; ++i) {
    Word noise = splat_word(0x40004000U);  // a half in each half: to the nearest
    if ((job.flags & kRoundsAtRandom) != 0)
      noise = scrambled(key + count_from((first_line + i) * job.columns + column));
    packed |= (in_steps(values[i], column_factors, noise & 0x7FFFU) & 0xFFU) << 8 * i;
    positive |= values[i] > 0.0F ? splat_word(1U << i) : splat_word(0);
    if ((job.flags & kMakesLines) != 0 && first_row + i < job.rows.value) {
      store_bytes(in_steps(values[i], steps_per_unit(row_maxima[i]), noise >> 16 & 0x7FFFU), lines,
                  (first_line + i) * job.padded_columns.value + padded_column);
    }
  }
  if (is_column && (job.flags & kMakesQuads) != 0) store(from_bits(packed), quads, quad * job.columns + column);
  if (is_column && (job.flags & kMakesSigns) != 0) store_bytes(positive, signs, quad * job.columns + column);
}

VECTOR_KERNEL void round_matrix(Launch launch, Rounding job, global Status* status, global const float* in,
                                global const float* maxima, global uchar* signs, global uchar* lines,
                                global float* quads) {
  const uint at = first_lane(launch);
  if (at < launch.end) round_lane(at, launch, job, status, in, maxima, signs, lines, quads);
}

// The weights that have this lane of the launch `which`.
static inline global const ListedWeights* weights_at(uint at, uint which, WeightsList job,
                                                     global const ListedWeights* list) {
  for (uint count = job.count; count > 1; count -= count / 2) {
    if (list[count / 2].first_lanes[which] <= at) list += count / 2;
  }
  return list;
}

VECTOR_KERNEL void measure_weights(Launch launch, WeightsList job, global Status* status,
                                   global const ListedWeights* list, global const float* state, global uint* maxima) {
  const uint at = first_lane(launch);
  if (at >= launch.end) return;
  global const ListedWeights* own = weights_at(at, kMeasuringLanes, job, list);
  measure_lane(at - own->first_lanes[kMeasuringLanes], own->matrix, state, maxima);
}

VECTOR_KERNEL void round_weights(Launch launch, WeightsList job, global Status* status,
                                 global const ListedWeights* list, global const float* state,
                                 global const float* maxima, global float* rounded) {
  const uint at = first_lane(launch);
  if (at >= launch.end) return;
  global const ListedWeights* own = weights_at(at, kRoundingLanes, job, list);
  global uchar* lines =
      (global uchar*)(rounded + own->lines);  // NOLINT(google-readability-casting): OpenCL C has no other
  round_lane(at - own->first_lanes[kRoundingLanes], launch, own->matrix, status, state, maxima, /*signs=*/lines, lines,
             rounded + own->quads);
}
