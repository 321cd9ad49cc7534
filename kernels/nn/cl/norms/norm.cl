// Batch norm, once norm_statistics has found each channel's mean and scale, which are among its `stats`.

VECTOR_KERNEL void normalize_batch(Launch launch, Norm args, global Status* status, global const float* state,
                                   global const float* all_stats, ConstBatch in, ConstBatch addend, Batch out) {
  const uint at = first_lane(launch);
  if (at >= launch.end) return;
  const uint channel = quotient(at, args.channel_length);
  global const float* stats = all_stats + channel * kNormStats;
  const Real other = args.has_addend != 0 ? load_batch(addend, at) : splat(0);
  const Real y = fma(load_batch(in, at) - stats[kMean], splat(stats[kScale]), splat(state[args.bias + channel]));
  Real value = checked_and_floored(if_live(y, rest_of(at, args.columns), status), status);
  if (args.has_addend != 0) value = checked_and_floored(other + as_stored(value, out), status);
  store_batch(sloped(value, value, args.slope), out, at);
}

// dx = scale * (dy - mean(dy) - projection * (x - mean)),
// where projection = mean(dy * (x - mean)) / (variance + epsilon).
VECTOR_KERNEL void normalize_backward(Launch launch, Norm args, global Status* status, global const float* all_stats,
                                      ConstBatch in, ConstBatch gradient, Batch out) {
  const uint at = first_lane(launch);
  if (at >= launch.end) return;
  global const float* stats = all_stats + quotient(at, args.channel_length) * kNormStats;
  const Real x = load_batch(in, at);
  const Real centred =
      times_plus(x - stats[kMean], splat(-stats[kProjection]), load_batch(gradient, at) - stats[kMeanGradient]);
  const Real value = checked_and_floored(if_live(centred * stats[kScale], rest_of(at, args.columns), status), status);
  store_batch(sloped(value, x, args.slope), out, at);
}
