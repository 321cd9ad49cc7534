// From the sums of an integer product back to floats.

// The step of the bytes that share this largest magnitude.
#define STEP_OF(maximum) ((maximum) * (1.0F / 127))

// As finished(), for sums that count steps. A row past `rows` is that of the biases, whose operand is 1. A gate reads
// the signs that round_matrix() kept, which have `columns` bytes for each four rows.
static inline Real finished_steps(Real sums, Steps steps, Finish finish, uint rows, uint columns, uint row, uint column,
                                  global const float* maxima, global const float* extra, Word* largest) {
  const float row_step = STEP_OF(maxima[steps.row_maxima + rest_of(row, steps.row_period)]);
  const Real column_steps = STEP_OF(load(maxima, steps.column_maxima + rest_of(column, steps.column_period)));
  const Real scaled = times(sums * (row < rows ? row_step : 1.0F), column_steps);
  const Real biased = scaled + (finish.action == kAddBiasAndRectify ? extra[finish.bias + row] : 0);
  *largest = max(*largest, magnitude_bits(biased));
  const Real value = floored(biased);
  if (finish.action != kGate) return sloped(value, value, finish.slope);
  const Word signs = load_bytes((global const uchar*)extra, row / 4 * columns + column);
  return (signs & 1U << row % 4) != splat_word(0) ? value : times(value, splat(finish.slope));
}

// The same for a whole sum of 32 bits, in the bits of a float. A part of a longer sum stays as it is.
static inline Real finished_integers(Real sums, Product job, Finish finish, uint row, uint column,
                                     global const float* maxima, global const float* extra, Word* largest) {
  if (finish.action == kKeepRaw) return sums;
  return finished_steps(from_signed(bits_of(sums)), job.steps, finish, job.rows, job.columns, row, column, maxima,
                        extra, largest);
}
