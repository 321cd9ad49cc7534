// From floats to bytes, and from the sums of an integer product back to floats.

// The scale of the bytes that share this largest magnitude.
#define SCALE_OF(maximum) ((maximum) * (1.0F / 127))

// The finaliser of MurmurHash3.
static inline Word scrambled(Word word) {
  word = (word ^ word >> 16) * 0x85EBCA6BU;
  word = (word ^ word >> 13) * 0xC2B2AE35U;
  return word ^ word >> 16;
}

// A little less than 1 / scale, so that no value rounds past 127.
static inline Real inverse_scale(Real maximum) { return reciprocal(larger(maximum, splat(0x1p-40F))) * 126.9999F; }

// Gives floor(value * factor + noise / 2^15) in the low byte. Adding 384 makes the float's mantissa a fixed-point
// number with 15 bits of fraction, so the rest is integer arithmetic.
static inline Word quantized(Real value, Real factor, Word noise) {
  return (bits_of(fma(value, factor, splat(384))) + noise + (128U << 15)) >> 15;
}

static inline uint first_column_maximum(uint row, Rounding args) {
  return args.column_maxima + quotient(row, args.stacked_rows) * args.period.value;
}

// Only the rows of a weight gradient, which are taps, repeat their scales.
static inline uint row_maximum_at(QuantizationScales scales, uint row, bool repeats) {
  return scales.row_maxima + (repeats ? rest_of(row, scales.row_period) : row);
}

static inline Real column_maxima_at(QuantizationScales scales, global const float* maxima, uint column) {
  return load(maxima, scales.column_maxima + rest_of(column, scales.column_period));
}

// No subnormal arises: a scale is 0 or above 2^-47, and only a product above 2^-41 can cancel a floored bias.
static inline Real dequantized(Real sums, float of_row, Real of_columns, float bias) {
  return floored(fma(sums * of_row, of_columns, splat(bias)));
}

// round_matrix() keeps the signs of four rows in a byte.
static inline Real sloped_by_signs(Real value, Word signs, uint row, float slope) {
  return (signs & 1U << row % 4) != splat_word(0) ? value : times(value, splat(slope));
}

// As apply_epilogue(), for sums of bytes. A row past `rows` is that of the biases, whose operand is 1.
static inline Real apply_scaled_epilogue(Real sums, QuantizationScales scales, Epilogue epilogue, uint rows,
                                         uint columns, uint row, uint column, global const float* maxima,
                                         global const float* extra, Word* largest) {
  const Real value = dequantized(sums, row < rows ? SCALE_OF(maxima[row_maximum_at(scales, row, true)]) : 1.0F,
                                 SCALE_OF(column_maxima_at(scales, maxima, column)),
                                 epilogue.action == kBiasAndRelu ? extra[epilogue.bias + row] : 0);
  *largest = max(*largest, magnitude_bits(value));
  if (epilogue.action != kReluBackward) return sloped(value, value, epilogue.slope);
  // NOLINTNEXTLINE(google-readability-casting): OpenCL C has no other cast
  return sloped_by_signs(value, load_bytes((global const uchar*)extra, row / 4 * columns + column), row,
                         epilogue.slope);
}

// The same for a whole sum of 32 bits, in the bits of a float. A part of a longer sum stays as it is.
static inline Real apply_integer_epilogue(Real sums, Product args, Epilogue epilogue, uint row, uint column,
                                          global const float* maxima, global const float* extra, Word* largest) {
  if (epilogue.action == kKeepRaw) return sums;
  return apply_scaled_epilogue(from_signed(bits_of(sums)), args.scales, epilogue, args.rows, args.columns, row, column,
                               maxima, extra, largest);
}
