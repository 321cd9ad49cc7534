// Between a batch's layout, whose neighbours are samples, and attention's, whose neighbours are positions.
//
// It raises no alarm. A query that its factor makes infinite makes a score infinite, and attend() raises one.

static inline float transposed_value(Transpose job, global const float* in, uint plane, uint row, uint column) {
  const float factor = plane < job.third       ? job.first_factor
                       : plane < 2 * job.third ? job.second_factor
                                               : job.third_factor;
  return row < job.rows && column < job.columns.value
             ? times(in[plane * job.in_plane + row * job.in_row + column], factor)
             : 0;
}

// A lane does four rows of one column.
SCALAR_KERNEL void transpose_planes(Launch launch, Transpose job, global Status* status, global const float* in,
                                    global float* out) {
  const uint at = first_lane(launch);
  if (at >= launch.end) return;
  const uint column = rest_of(at, job.columns);
  const uint plane = quotient(quotient(at, job.columns), job.row_quads);
  const uint first = 4 * rest_of(quotient(at, job.columns), job.row_quads);
  UNROLLED
  for (uint i = 0; i < 4; ++i) {
    out[plane * job.out_plane + column * job.out_column + first + i] =
        transposed_value(job, in, plane, first + i, column);
  }
}
