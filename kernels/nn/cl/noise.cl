// Layers that treat each value by a random number of its own.

static inline RandomWords random_at(uint at, Noise job, Launch launch) {
  return philox(job.stream, launch.draw, quotient(at, job.columns), count_from(rest_of(at, job.columns)));
}

// Its own backward pass too: the same draw drops the same values.
VECTOR_KERNEL void drop(Launch launch, Noise job, global Status* status, global const float* in, global float* out) {
  const uint at = first_lane(launch);
  if (at >= launch.end) return;
  const Real kept = random_at(at, job, launch).a < splat_word(job.drop_below) ? splat(0) : load(in, at);
  store(settled(kept * job.scale, launch, status), out, at);
}

VECTOR_KERNEL void add_noise(Launch launch, Noise job, global Status* status, global const float* in,
                             global float* out) {
  const uint at = first_lane(launch);
  if (at >= launch.end) return;
  store(settled(fma(gaussian(random_at(at, job, launch)), splat(job.scale), load(in, at)), launch, status), out, at);
}
