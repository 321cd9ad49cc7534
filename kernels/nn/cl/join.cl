// Kernels that join two values.

// It also adds the gradients that a value gets from its users.
VECTOR_KERNEL void add_values(Launch launch, Sum job, global Status* status, global const float* a,
                              global const float* b, global float* out) {
  const uint at = first_lane(launch);
  if (at >= launch.end) return;
  const Real sum = settled(load(a, at) + load(b, at), launch, status);
  store(sloped(sum, sum, job.slope), out, at);
}

VECTOR_KERNEL void multiply_values(Launch launch, Sum job, global Status* status, global const float* a,
                                   global const float* b, global float* out) {
  const uint at = first_lane(launch);
  if (at >= launch.end) return;
  store(settled(load(a, at) * load(b, at), launch, status), out, at);
}

VECTOR_KERNEL void copy_values(Launch launch, Copy job, global Status* status, global const float* in,
                               global float* out) {
  const uint at = first_lane(launch);
  if (at >= launch.end) return;
  store(load(in, job.from + at), out, job.to + at);
}

// Adds each position's learned vector.
VECTOR_KERNEL void add_positions(Launch launch, Lookup job, global Status* status, global const float* state,
                                 global const float* in, global float* out) {
  const uint at = first_lane(launch);
  if (at >= launch.end) return;
  const uint row = quotient(at, job.columns);
  const float learned = state[job.offset + quotient(row, job.positions) * job.pitch + rest_of(row, job.positions)];
  store(settled(load(in, at) + learned, launch, status), out, at);
}
