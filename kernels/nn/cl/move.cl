// Shifts, crops or flips each sample by its own random choice. A lane does one line of pixels of one sample.
SCALAR_KERNEL void move(Launch launch, Move job, global Status* status, global const float* in, global float* out) {
  const uint at = first_lane(launch);
  if (at >= launch.end) return;
  const uint column = rest_of(at, job.to.columns);
  const uint line = quotient(at, job.to.columns);
  const uint channel = quotient(line, job.to.height);
  const uint y = rest_of(line, job.to.height);

  const RandomWords choice = philox(job.stream, launch.draw, 0, column);
  const int sign = job.is_backward != 0 ? -1 : 1;
  const uint from_y = y + sign * (job.least_y + to_int(mul_hi(choice.a, job.choices_y)));
  const int dx = sign * (job.least_x + to_int(mul_hi(choice.b, job.choices_x)));
  const bool is_flipped = (job.flips & choice.c >> 31) != 0;
  for (uint x = 0; x < job.to.width.value; ++x) {
    const uint from_x = is_flipped ? job.from_width - 1 - x : x + dx;
    const uint from = ((channel * job.from_height + from_y) * job.from_width + from_x) * job.to.columns.value + column;
    out[index_in(job.to, channel, y, x, column)] =
        from_y < job.from_height && from_x < job.from_width ? in[from] : job.fill;
  }
}
