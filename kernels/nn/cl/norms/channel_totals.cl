// The last stage of the sums over each channel, and what follows from them. One lane for each channel.

static inline float channel_total(uint channel, uint which, global const float* sums, global Status* status) {
  float total = 0;
  UNROLLED_FOR_LOADS
  for (uint i = 0; i < kChannelLanes; ++i) total += sums[(2 * channel + which) * kChannelLanes + i];
  return checked_and_floored(total, status);
}

// It stores the batch's mean and variance in place of the running statistics' gradients, where update() finds them.
SCALAR_KERNEL void norm_statistics(Launch launch, Norm args, global Status* status, global const float* state,
                                   ConstBatch in, global const float* sums, global float* gradients,
                                   global float* all_stats) {
  const uint channel = first_lane(launch);
  if (channel >= launch.end) return;
  float mean = state[args.running_mean + channel];
  float variance = state[args.running_variance + channel];
  if (args.uses_batch != 0) {
    const uint count = status->pass.live * args.pixels;
    const float shift = divided(channel_total(channel, 0, sums, status), to_real(count));
    const float square = divided(channel_total(channel, 1, sums, status), to_real(count));
    mean = checked_and_floored(value_in(in, channel * args.channel_length.value) + shift, status);
    variance = larger(checked_and_floored(fma(-shift, shift, square), status), 0);
    gradients[args.running_mean + channel] = mean;
    gradients[args.running_variance + channel] =
        checked_and_floored(variance * divided(to_real(count), to_real(max(count - 1, 1U))), status);
  }
  global float* stats = all_stats + channel * kNormStats;
  stats[kMean] = mean;
  stats[kInverseDeviation] = floored(inverse_root(variance + 1e-5F));
  stats[kScale] = checked_and_floored(state[args.weight + channel] * stats[kInverseDeviation], status);
  stats[kMeanGradient] = 0;
  stats[kProjection] = 0;
}

SCALAR_KERNEL void norm_gradients(Launch launch, Norm args, global Status* status, global const float* sums,
                                  global float* gradients, global float* all_stats) {
  const uint channel = first_lane(launch);
  if (channel >= launch.end) return;
  global float* stats = all_stats + channel * kNormStats;
  const float count = to_real(status->pass.live * args.pixels);
  const float of_bias = channel_total(channel, 0, sums, status);
  const float of_weight =
      checked_and_floored(channel_total(channel, 1, sums, status) * stats[kInverseDeviation], status);
  gradients[args.bias + channel] = of_bias;
  gradients[args.weight + channel] = of_weight;
  stats[kMeanGradient] = divided(of_bias, count);
  stats[kProjection] = checked_and_floored(divided(of_weight, count) * stats[kInverseDeviation], status);
}

SCALAR_KERNEL void slope_gradients(Launch launch, Activation args, global Status* status, global const float* sums,
                                   global float* gradients) {
  const uint channel = first_lane(launch);
  if (channel >= launch.end) return;
  gradients[args.slopes + channel] = channel_total(channel, 1, sums, status);
}

SCALAR_KERNEL void bias_gradients(Launch launch, Copy args, global Status* status, global const float* sums,
                                  global float* gradients) {
  const uint channel = first_lane(launch);
  if (channel < launch.end) gradients[args.to + channel] = channel_total(channel, 0, sums, status);
}

SCALAR_KERNEL void slice_norm_gradients(Launch launch, SliceNorm args, global Status* status, global const float* sums,
                                        global float* gradients) {
  const uint channel = first_lane(launch);
  if (channel >= launch.end) return;
  gradients[args.weight + channel] = channel_total(channel, 1, sums, status);
  if (args.has_bias != 0) gradients[args.bias + channel] = channel_total(channel, 0, sums, status);
}

// For attention's norms. Here a lane is one weight, of the queries' norm and then of the keys', and adds its heads.
SCALAR_KERNEL void head_norm_gradients(Launch launch, HeadOperands args, global Status* status,
                                       global const float* sums, global float* gradients) {
  const uint lane = first_lane(launch);
  if (lane >= launch.end) return;
  const bool is_of_keys = lane >= args.head_size;
  const uint channel = lane % args.head_size;
  const uint end = args.heads.value + (is_of_keys ? quotient(args.heads.value, args.sharers) : 0);
  float total = 0;
  for (uint head = is_of_keys ? args.heads.value : 0; head < end; ++head)
    total += channel_total(head * args.head_size + channel, 1, sums, status);
  gradients[(is_of_keys ? args.key_weight : args.query_weight) + channel] = checked_and_floored(total, status);
}

// For a grouped convolution. Here a lane is one weight, which has one sum and not two.
SCALAR_KERNEL void grouped_gradients(Launch launch, Grouped args, global Status* status, global const float* sums,
                                     global float* gradients) {
  const uint entry = first_lane(launch);
  if (entry >= launch.end) return;
  gradients[args.weights + quotient(entry, args.filters) * args.weight_columns + rest_of(entry, args.filters)] =
      channel_total(0, entry, sums, status);
}
