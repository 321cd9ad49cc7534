// channel_sums() of kPlainSums, for a batch with its positions last. The sums and their order are the same.
SCALAR_KERNEL void place_sums(Launch launch, ChannelSums args, global Status* status, global const float* in,
                              global const float* gradient, global const float* stats, global float* sums) {
  const uint at = first_lane(launch);
  if (at >= launch.end) return;
  const uint channel = quotient(at, args.lanes);
  const uint positions = quotient(args.channel_length, args.columns);
  // If each lane stays within one sample, neighbouring work-items get lanes that read neighbouring positions.
  const uint share = rest_of(args.lanes.value, args.columns) == 0 ? quotient(args.lanes.value, args.columns) : 1;
  const uint lane = rest_of(at, args.lanes) % share * args.columns.value + rest_of(at, args.lanes) / share;
  const uint turns = turns_from(lane, args.channel_length, args.lanes);
  float plain = 0;
  float weighted = 0;
  UNROLLED_BY_8
  for (uint turn = 0, place = lane; turn < turns; ++turn, place += args.lanes.value) {
    const uint index =
        channel * args.channel_length + rest_of(place, args.columns) * positions + quotient(place, args.columns);
    plain += gradient[index];
    weighted = fma(gradient[index], in[index], weighted);
  }
  const uint to = (lane / kChannelLanes * args.channels + channel) * 2 * kChannelLanes + lane % kChannelLanes;
  sums[to] = plain;
  sums[to + kChannelLanes] = magnitude_bits(weighted) == 0 ? 0 : weighted;
}
