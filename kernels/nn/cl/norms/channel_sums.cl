// The first stage of two sums over each channel. Lane i of a channel adds its values i, i + lanes, i + 2 lanes, ...
typedef struct {
  Real plain;
  Real weighted;
} LaneSums;

// It also stores them. `sums` is indexed [i / kChannelLanes][channel][which sum][i % kChannelLanes], ready for
// reduce_parts().
__attribute__((always_inline)) static inline LaneSums sum_lane(uint channel, uint lane, ChannelSums args,
                                                               global Status* status, ConstBatch in,
                                                               ConstBatch gradient, global const float* stats,
                                                               global float* sums) {
  const uint start = channel * args.channel_length;
  float centre = 0;
  if (args.terms == kSpreadSums) centre = value_in(in, start);
  if (args.terms == kNormSums) centre = stats[channel * kNormStats + kMean];

  const uint turns = turns_from(lane, args.channel_length, args.lanes);
  Real plain = splat(0);
  Real weighted = splat(0);
  if (args.terms == kSpreadSums) {
    UNROLLED_BY_8
    for (uint turn = 0, i = lane; turn < turns; ++turn, i += args.lanes.value) {
      const Real x = load_batch(in, start + i) - centre;
      const Real a = if_live(x, rest_of(i, args.columns), status);
      plain += a;
      weighted = fma(a, x, weighted);
    }
  } else {
    UNROLLED_BY_8
    for (uint turn = 0, i = lane; turn < turns; ++turn, i += args.lanes.value) {
      const Real x = load_batch(in, start + i) - centre;
      const Real a = load_batch(gradient, start + i);
      plain += a;
      weighted = fma(a, args.terms == kSlopeSums ? smaller(x, splat(0)) : x, weighted);
    }
  }
  const uint to = (lane / kChannelLanes * args.channels + channel) * 2 * kChannelLanes + lane % kChannelLanes;
  // Mesa's fma(a, b, +0) is a * b, which may be -0.
  const LaneSums both = {plain, magnitude_bits(weighted) == splat_word(0) ? splat(0) : weighted};
  store(both.plain, sums, to);
  store(both.weighted, sums, to + kChannelLanes);
  return both;
}

VECTOR_KERNEL void channel_sums(Launch launch, ChannelSums args, global Status* status, ConstBatch in,
                                ConstBatch gradient, global const float* stats, global float* sums) {
  const uint at = first_lane(launch);
  if (at < launch.end)
    sum_lane(quotient(at, args.lanes), rest_of(at, args.lanes), args, status, in, gradient, stats, sums);
}
