// A grouped convolution. Groups are mostly too narrow for the tiles of a matrix product, so a lane makes one entry, in
// one chain of fma. The taps come in a product's order.

VECTOR_KERNEL void convolve_groups(Launch launch, Grouped args, global Status* status, global const float* state,
                                   global const float* in, global float* out) {
  const uint at = first_lane(launch);
  if (at >= launch.end) return;
  const Cell cell = cell_at(at, args.out);
  const uint channels = args.group_channels.value;
  const uint first_channel = quotient(cell.channel, args.group_filters) * channels;
  Real sum = splat(0);
  for (uint offset = 0; offset < args.filter_height * args.filter_width.value; ++offset) {
    const uint y =
        cell.y * args.stride_y.value + quotient(offset, args.filter_width) * args.dilation_y - args.padding_y;
    const uint x = cell.x * args.stride_x.value + rest_of(offset, args.filter_width) * args.dilation_x - args.padding_x;
    if (y >= args.in.height.value || x >= args.in.width.value) continue;
    for (uint i = 0; i < channels; ++i) {
      const float weight = state[args.weights + (offset * channels + i) * args.weight_columns + cell.channel];
      sum = fma(splat(weight), load(in, index_in(args.in, first_channel + i, y, x, cell.column)), sum);
    }
  }
  Word largest = splat_word(0);
  store(apply_epilogue(sum, args.epilogue, state, cell.channel, at, &largest), out, at);
  flag_if_not_finite(largest, status);
}

VECTOR_KERNEL void convolve_groups_backward(Launch launch, Grouped args, global Status* status,
                                            global const float* state, global const float* in,
                                            global const float* gradient, global float* out) {
  const uint at = first_lane(launch);
  if (at >= launch.end) return;
  const Cell cell = cell_at(at, args.in);
  const uint first_filter = quotient(cell.channel, args.group_channels) * args.group_filters.value;
  Real sum = splat(0);
  for (uint offset = 0; offset < args.filter_height * args.filter_width.value; ++offset) {
    // The output that read this input through this tap, if there is one.
    const uint strided_y = cell.y + args.padding_y - quotient(offset, args.filter_width) * args.dilation_y;
    const uint strided_x = cell.x + args.padding_x - rest_of(offset, args.filter_width) * args.dilation_x;
    const uint y = quotient(strided_y, args.stride_y);
    const uint x = quotient(strided_x, args.stride_x);
    if (y >= args.out.height.value || y * args.stride_y.value != strided_y) continue;
    if (x >= args.out.width.value || x * args.stride_x.value != strided_x) continue;
    const uint tap = offset * args.group_channels.value + rest_of(cell.channel, args.group_channels);
    for (uint filter = first_filter; filter < first_filter + args.group_filters.value; ++filter) {
      const float weight = state[args.weights + tap * args.weight_columns + filter];
      sum = fma(splat(weight), load(gradient, index_in(args.out, filter, y, x, cell.column)), sum);
    }
  }
  Word largest = splat_word(0);
  store(apply_epilogue(sum, args.epilogue, in, 0, at, &largest), out, at);
  flag_if_not_finite(largest, status);
}

// The first stage of the gradients of the entries (tap, filter). The tap after the last is the bias. Lane i of an entry
// adds the places i, i + lanes, i + 2 lanes, ...
//
// `sums` is indexed [i / kChannelLanes][entry][i % kChannelLanes], ready for reduce_parts().
VECTOR_KERNEL void grouped_weight_sums(Launch launch, Grouped args, global Status* status, global const float* in,
                                       global const float* gradient, global float* sums) {
  const uint at = first_lane(launch);
  if (at >= launch.end) return;
  const uint entry = quotient(at, args.lanes);
  const uint lane = rest_of(at, args.lanes);
  const uint filter = rest_of(entry, args.filters);
  const uint tap = quotient(entry, args.filters);
  const uint offset = quotient(tap, args.group_channels);
  const uint channel =
      quotient(filter, args.group_filters) * args.group_channels.value + rest_of(tap, args.group_channels);
  const uint down = quotient(offset, args.filter_width);
  const uint across = rest_of(offset, args.filter_width);
  const uint places = index_in(args.out, 1, 0, 0, 0);
  Real sum = splat(0);
  for (uint place = lane; place < places; place += args.lanes.value) {
    const Cell cell = cell_at(place, args.out);
    const uint y = cell.y * args.stride_y.value + down * args.dilation_y - args.padding_y;
    const uint x = cell.x * args.stride_x.value + across * args.dilation_x - args.padding_x;
    Real seen = splat(down == args.filter_height ? 1 : 0);
    if (down < args.filter_height && y < args.in.height.value && x < args.in.width.value)
      seen = load(in, index_in(args.in, channel, y, x, cell.column));
    sum = fma(seen, load(gradient, filter * places + place), sum);
  }
  store(checked_and_floored(sum, status), sums,
        (lane / kChannelLanes * args.entries + entry) * kChannelLanes + lane % kChannelLanes);
}
