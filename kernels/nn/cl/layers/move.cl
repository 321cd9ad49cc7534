// Shifts, crops or flips each sample by its own random choice. A lane does one line of pixels of one sample.
SCALAR_KERNEL void move(Launch launch, Move args, global Status* status, global const float* in, global float* out) {
  const uint at = first_lane(launch);
  if (at >= launch.end) return;
  const uint column = rest_of(at, args.to.columns);
  const uint line = quotient(at, args.to.columns);
  const uint channel = quotient(line, args.to.height);
  const uint y = rest_of(line, args.to.height);

  const RandomWords choice = philox(args.stream, status->pass.draw, 0, column);
  const int sign = args.is_backward != 0 ? -1 : 1;
  const uint from_y = y + sign * (args.least_y + to_int(mul_hi(choice.a, args.choices_y)));
  const int dx = sign * (args.least_x + to_int(mul_hi(choice.b, args.choices_x)));
  const bool is_flipped = (args.flips & choice.c >> 31) != 0;
  for (uint x = 0; x < args.to.width.value; ++x) {
    const uint from_x = is_flipped ? args.from_width - 1 - x : x + dx;
    const uint from =
        ((channel * args.from_height + from_y) * args.from_width + from_x) * args.to.columns.value + column;
    out[index_in(args.to, channel, y, x, column)] =
        from_y < args.from_height && from_x < args.from_width ? in[from] : args.fill;
  }
}
