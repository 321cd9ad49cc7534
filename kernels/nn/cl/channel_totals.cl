// The last stage of the sums over each channel, and what follows from them. One lane for each channel.

static inline float channel_total(uint channel, uint which, global const float* sums, Launch launch,
                                  global Status* status) {
  float total = 0;
  UNROLLED_FOR_LOADS
  for (uint i = 0; i < kChannelLanes; ++i) total += sums[(2 * channel + which) * kChannelLanes + i];
  return settled(total, launch, status);
}

// The batch's statistics go where the running ones have their gradients: update() takes them from there.
SCALAR_KERNEL void norm_statistics(Launch launch, Norm job, global Status* status, global const float* state,
                                   global const float* in, global const float* sums, global float* gradients,
                                   global float* all_facts) {
  const uint channel = first_lane(launch);
  if (channel >= launch.end) return;
  float mean = state[job.running_mean + channel];
  float variance = state[job.running_variance + channel];
  if (job.uses_batch != 0) {
    const uint count = launch.live * job.pixels;
    const float shift = divided(channel_total(channel, 0, sums, launch, status), to_real(count));
    const float square = divided(channel_total(channel, 1, sums, launch, status), to_real(count));
    mean = settled(in[channel * job.channel_length.value] + shift, launch, status);
    variance = larger(settled(fma(-shift, shift, square), launch, status), 0);
    gradients[job.running_mean + channel] = mean;
    gradients[job.running_variance + channel] =
        settled(variance * divided(to_real(count), to_real(max(count - 1, 1U))), launch, status);
  }
  global float* facts = all_facts + channel * kNormFacts;
  facts[kMean] = mean;
  facts[kInverseDeviation] = floored(inverse_root(variance + 1e-5F));
  facts[kScale] = settled(state[job.weight + channel] * facts[kInverseDeviation], launch, status);
  facts[kMeanGradient] = 0;
  facts[kTilt] = 0;
}

SCALAR_KERNEL void norm_gradients(Launch launch, Norm job, global Status* status, global const float* sums,
                                  global float* gradients, global float* all_facts) {
  const uint channel = first_lane(launch);
  if (channel >= launch.end) return;
  global float* facts = all_facts + channel * kNormFacts;
  const float count = to_real(launch.live * job.pixels);
  const float of_bias = channel_total(channel, 0, sums, launch, status);
  const float of_weight =
      settled(channel_total(channel, 1, sums, launch, status) * facts[kInverseDeviation], launch, status);
  gradients[job.bias + channel] = of_bias;
  gradients[job.weight + channel] = of_weight;
  facts[kMeanGradient] = divided(of_bias, count);
  facts[kTilt] = settled(divided(of_weight, count) * facts[kInverseDeviation], launch, status);
}

SCALAR_KERNEL void slope_gradients(Launch launch, Activation job, global Status* status, global const float* sums,
                                   global float* gradients) {
  const uint channel = first_lane(launch);
  if (channel >= launch.end) return;
  gradients[job.slopes + channel] = channel_total(channel, 1, sums, launch, status);
}

SCALAR_KERNEL void slice_norm_gradients(Launch launch, SliceNorm job, global Status* status, global const float* sums,
                                        global float* gradients) {
  const uint channel = first_lane(launch);
  if (channel >= launch.end) return;
  gradients[job.weight + channel] = channel_total(channel, 1, sums, launch, status);
  if (job.has_bias != 0) gradients[job.bias + channel] = channel_total(channel, 0, sums, launch, status);
}

// Here a lane is an entry of the weights, which has only one sum.
SCALAR_KERNEL void grouped_gradients(Launch launch, Grouped job, global Status* status, global const float* sums,
                                     global float* gradients) {
  const uint entry = first_lane(launch);
  if (entry >= launch.end) return;
  gradients[job.weights + quotient(entry, job.filters) * job.weight_columns + rest_of(entry, job.filters)] =
      channel_total(0, entry, sums, launch, status);
}
