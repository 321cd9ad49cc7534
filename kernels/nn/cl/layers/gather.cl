// Copies samples into the columns of a batch, and standardises them. A lane does one value.
//
// `bytes` and `floats` are the same buffer. `table` holds the value of each byte, and then the mean and the inverse
// deviation of each channel.
SCALAR_KERNEL void gather(Launch launch, Gather args, global Status* status, global const uchar* bytes,
                          global const float* floats, global const uint* order, global const float* table,
                          global float* out) {
  const uint at = first_lane(launch);
  if (at >= launch.end) return;
  const uint row = quotient(at, args.columns);
  const uint column = rest_of(at, args.columns);
  float value = 0;
  if (column < status->pass.live) {
    const ulong from = widened(order[status->pass.position + column]) * args.rows + row;
    value = floored(args.are_bytes != 0 ? table[bytes[from]] : floats[from]);
    if (args.standardizes != 0) {
      const uint stats = kByteLevels + 2 * quotient(row, args.pixels);
      value = (value - table[stats]) * table[stats + 1];
    }
  }
  out[at] = checked_and_floored(value, status);
}
