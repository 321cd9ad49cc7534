// Dropout and noise, which draw a random number for each value.

static inline RandomWords random_at(uint at, Noise args, global const Status* status) {
  const Coordinates own = coordinates_at(at, args.layout);
  return philox(args.stream, status->pass.draw, own.row, own.sample);
}

// It is also its own backward pass: the same draw drops the same values.
VECTOR_KERNEL void drop(Launch launch, Noise args, global Status* status, ConstBatch in, Batch out) {
  const uint at = first_lane(launch);
  if (at >= launch.end) return;
  const Real kept = random_at(at, args, status).a < splat_word(args.drop_below) ? splat(0) : load_batch(in, at);
  store_batch(checked_and_floored(kept * args.scale, status), out, at);
}

VECTOR_KERNEL void add_noise(Launch launch, Noise args, global Status* status, global const float* in,
                             global float* out) {
  const uint at = first_lane(launch);
  if (at >= launch.end) return;
  store(checked_and_floored(fma(gaussian(random_at(at, args, status)), splat(args.scale), load(in, at)), status), out,
        at);
}
