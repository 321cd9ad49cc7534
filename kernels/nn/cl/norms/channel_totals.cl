// The last stage of the sums over each channel, and what follows from them. One lane for each channel.
//
// channel_sums_tiled.cl calls these kernels too. There `sums` are those of one channel, in local memory, and a Real is
// a vector of equal values.
#ifdef FINISHER
typedef local const float* BlockSums;
#define SUMS_OF(channel) 0
#define ONLY(value) (value).x
#else
typedef global const float* BlockSums;
#define SUMS_OF(channel) (2 * (channel))
#define ONLY(value) (value)
#endif

static inline Real channel_total(uint channel, uint which, BlockSums sums, global Status* status) {
  float total = 0;
  UNROLLED_FOR_LOADS
  for (uint i = 0; i < kChannelLanes; ++i) total += sums[(SUMS_OF(channel) + which) * kChannelLanes + i];
  return checked_and_floored(splat(total), status);
}

// It stores the batch's mean and variance in place of the running statistics' gradients, where update() finds them.
SCALAR_KERNEL void norm_statistics(Launch launch, Norm args, global Status* status, BlockSums sums,
                                   global const float* state, ConstBatch in, global float* gradients,
                                   global float* all_stats) {
  const uint channel = first_lane(launch);
  if (channel >= launch.end) return;
  const float weight = state[args.weight + channel];
  Real mean = splat(state[args.running_mean + channel]);
  Real variance = splat(state[args.running_variance + channel]);
  if (args.uses_batch != 0) {
    const float centre = value_in(in, channel * args.channel_length.value);
    const uint count = status->pass.live * args.pixels;
    const Real shift = divided(channel_total(channel, 0, sums, status), to_real(splat_word(count)));
    const Real square = divided(channel_total(channel, 1, sums, status), to_real(splat_word(count)));
    mean = checked_and_floored(centre + shift, status);
    variance = larger(checked_and_floored(fma(-shift, shift, square), status), splat(0));
    const Real correction = divided(to_real(splat_word(count)), to_real(splat_word(max(count - 1, 1U))));
    gradients[args.running_mean + channel] = ONLY(mean);
    gradients[args.running_variance + channel] = ONLY(checked_and_floored(variance * correction, status));
  }
  const Real inverse_deviation = floored(inverse_root(variance + 1e-5F));
  global float* stats = all_stats + channel * kNormStats;
  stats[kMean] = ONLY(mean);
  stats[kInverseDeviation] = ONLY(inverse_deviation);
  stats[kScale] = ONLY(checked_and_floored(weight * inverse_deviation, status));
  stats[kMeanGradient] = 0;
  stats[kProjection] = 0;
}

SCALAR_KERNEL void norm_gradients(Launch launch, Norm args, global Status* status, BlockSums sums,
                                  global float* gradients, global float* all_stats) {
  const uint channel = first_lane(launch);
  if (channel >= launch.end) return;
  global float* stats = all_stats + channel * kNormStats;
  const float inverse_deviation = stats[kInverseDeviation];
  const Real count = to_real(splat_word(status->pass.live * args.pixels));
  const Real of_bias = channel_total(channel, 0, sums, status);
  const Real of_weight = checked_and_floored(channel_total(channel, 1, sums, status) * inverse_deviation, status);
  gradients[args.bias + channel] = ONLY(of_bias);
  gradients[args.weight + channel] = ONLY(of_weight);
  stats[kMeanGradient] = ONLY(divided(of_bias, count));
  stats[kProjection] = ONLY(checked_and_floored(divided(of_weight, count) * inverse_deviation, status));
}

SCALAR_KERNEL void slope_gradients(Launch launch, Activation args, global Status* status, BlockSums sums,
                                   global float* gradients) {
  const uint channel = first_lane(launch);
  if (channel < launch.end) gradients[args.slopes + channel] = ONLY(channel_total(channel, 1, sums, status));
}

SCALAR_KERNEL void bias_gradients(Launch launch, Copy args, global Status* status, BlockSums sums,
                                  global float* gradients) {
  const uint channel = first_lane(launch);
  if (channel < launch.end) gradients[args.to + channel] = ONLY(channel_total(channel, 0, sums, status));
}

SCALAR_KERNEL void slice_norm_gradients(Launch launch, SliceNorm args, global Status* status, BlockSums sums,
                                        global float* gradients) {
  const uint channel = first_lane(launch);
  if (channel >= launch.end) return;
  gradients[args.weight + channel] = ONLY(channel_total(channel, 1, sums, status));
  if (args.has_bias != 0) gradients[args.bias + channel] = ONLY(channel_total(channel, 0, sums, status));
}

// For attention's norms. Here a lane is one weight, of the queries' norm and then of the keys', and adds its heads.
SCALAR_KERNEL void head_norm_gradients(Launch launch, HeadOperands args, global Status* status, BlockSums sums,
                                       global float* gradients) {
  const uint lane = first_lane(launch);
  if (lane >= launch.end) return;
  const bool is_of_keys = lane >= args.head_size;
  const uint channel = lane % args.head_size;
  const uint end = args.heads.value + (is_of_keys ? quotient(args.heads.value, args.sharers) : 0);
  Real total = splat(0);
  for (uint head = is_of_keys ? args.heads.value : 0; head < end; ++head)
    total += channel_total(head * args.head_size + channel, 1, sums, status);
  gradients[(is_of_keys ? args.key_weight : args.query_weight) + channel] = ONLY(checked_and_floored(total, status));
}

// For a grouped convolution. Here a lane is one weight, which has one sum and not two.
SCALAR_KERNEL void grouped_gradients(Launch launch, Grouped args, global Status* status, BlockSums sums,
                                     global float* gradients) {
  const uint entry = first_lane(launch);
  if (entry >= launch.end) return;
  gradients[args.weights + quotient(entry, args.filters) * args.weight_columns + rest_of(entry, args.filters)] =
      ONLY(channel_total(0, entry, sums, status));
}
