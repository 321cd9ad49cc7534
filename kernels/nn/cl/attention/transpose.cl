// Copies a batch from one layout into the other: samples last, or positions last.
//
// It raises no alarm. A query that its factor makes infinite makes a score infinite, and attend() raises one.

static inline float transposed_value(Transpose args, ConstBatch in, uint plane, uint row, uint column) {
  const QueryKeyFactors factors = args.factors;
  const float factor = plane < factors.count ? factors.of_queries : plane < 2 * factors.count ? factors.of_keys : 1;
  const bool exists = row < args.rows && column < args.columns.value;
  const float value = exists ? load_batch(in, plane * args.in_plane + row * args.in_row + column) : 0;
  return factors.count != 0 ? times(value, factor) : value;  // which may be a word of bytes
}

// A lane does four rows of one column.
SCALAR_KERNEL void transpose_planes(Launch launch, Transpose args, global Status* status, ConstBatch in, Batch out) {
  const uint at = first_lane(launch);
  if (at >= launch.end) return;
  const uint column = rest_of(at, args.columns);
  const uint plane = quotient(quotient(at, args.columns), args.row_quads);
  const uint first = 4 * rest_of(quotient(at, args.columns), args.row_quads);
  UNROLLED
  for (uint i = 0; i < 4; ++i) {
    store_batch(transposed_value(args, in, plane, first + i, column), out,
                plane * args.out_plane + column * args.out_column + first + i);
  }
}
