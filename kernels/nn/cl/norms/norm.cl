// Batch norm, once norm_statistics has found each channel's mean and scale: its `facts`.

VECTOR_KERNEL void normalize_batch(Launch launch, Norm args, global Status* status, global const float* state,
                                   global const float* all_facts, global const float* in, global float* out) {
  const uint at = first_lane(launch);
  if (at >= launch.end) return;
  const uint channel = quotient(at, args.channel_length);
  global const float* facts = all_facts + channel * kNormFacts;
  const Real y = fma(load(in, at) - facts[kMean], splat(facts[kScale]), splat(state[args.bias + channel]));
  const Real value = checked_and_floored(if_live(y, rest_of(at, args.columns), launch), launch, status);
  store(sloped(value, value, args.slope), out, at);
}

// dx = scale * (dy - mean(dy) - tilt * (x - mean)), where tilt = mean(dy * (x - mean)) / (variance + epsilon).
VECTOR_KERNEL void normalize_backward(Launch launch, Norm args, global Status* status, global const float* all_facts,
                                      global const float* in, global const float* gradient, global float* out) {
  const uint at = first_lane(launch);
  if (at >= launch.end) return;
  global const float* facts = all_facts + quotient(at, args.channel_length) * kNormFacts;
  const Real x = load(in, at);
  const Real centred = times_plus(x - facts[kMean], splat(-facts[kTilt]), load(gradient, at) - facts[kMeanGradient]);
  const Real value =
      checked_and_floored(if_live(centred * facts[kScale], rest_of(at, args.columns), launch), launch, status);
  store(sloped(value, x, args.slope), out, at);
}
