// The sum of two values: where branches join, or where a value's users each give it a gradient.
VECTOR_KERNEL void add_values(Launch launch, Sum job, global Status* status, global const float* a,
                              global const float* b, global float* out) {
  const uint at = first_lane(launch);
  if (at >= launch.end) return;
  const Real sum = settled(load(a, at) + load(b, at), launch, status);
  store(sloped(sum, sum, job.slope), out, at);
}
