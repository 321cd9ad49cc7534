// From the sums of an integer product back to floats.

// The step of the bytes that share this largest magnitude.
#define STEP_OF(maximum) ((maximum) * (1.0F / 127))

// Only the rows of a weight gradient, which are taps, repeat their steps.
static inline float row_step(Steps steps, global const float* maxima, uint row, bool repeats) {
  return STEP_OF(maxima[steps.row_maxima + (repeats ? rest_of(row, steps.row_period) : row)]);
}

static inline Real column_step(Steps steps, global const float* maxima, uint column) {
  return STEP_OF(load(maxima, steps.column_maxima + rest_of(column, steps.column_period)));
}

// No subnormal arises: a step is 0 or above 2^-47, and only a product above 2^-41 can cancel a floored bias.
static inline Real from_steps(Real sums, float of_row, Real of_columns, float bias, Word* largest) {
  const Real value = fma(sums * of_row, of_columns, splat(bias));
  *largest = max(*largest, magnitude_bits(value));
  return floored(value);
}

// round_matrix() keeps the signs of four rows in a byte.
static inline Real gated(Real value, Word signs, uint row, float slope) {
  return (signs & 1U << row % 4) != splat_word(0) ? value : times(value, splat(slope));
}

// As finished(), for sums that count steps. A row past `rows` is that of the biases, whose operand is 1.
static inline Real finished_steps(Real sums, Steps steps, Finish finish, uint rows, uint columns, uint row, uint column,
                                  global const float* maxima, global const float* extra, Word* largest) {
  const Real value =
      from_steps(sums, row < rows ? row_step(steps, maxima, row, true) : 1.0F, column_step(steps, maxima, column),
                 finish.action == kAddBiasAndRectify ? extra[finish.bias + row] : 0, largest);
  if (finish.action != kGate) return sloped(value, value, finish.slope);
  // NOLINTNEXTLINE(google-readability-casting): OpenCL C has no other cast
  return gated(value, load_bytes((global const uchar*)extra, row / 4 * columns + column), row, finish.slope);
}

// The same for a whole sum of 32 bits, in the bits of a float. A part of a longer sum stays as it is.
static inline Real finished_integers(Real sums, Product job, Finish finish, uint row, uint column,
                                     global const float* maxima, global const float* extra, Word* largest) {
  if (finish.action == kKeepRaw) return sums;
  return finished_steps(from_signed(bits_of(sums)), job.steps, finish, job.rows, job.columns, row, column, maxima,
                        extra, largest);
}
