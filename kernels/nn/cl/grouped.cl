// A grouped convolution. Groups are mostly too narrow for the tiles of a matrix product, so a lane makes one entry, in
// one chain of fma. The taps come in a product's order.

VECTOR_KERNEL void convolve_groups(Launch launch, Grouped job, global Status* status, global const float* state,
                                   global const float* in, global float* out) {
  const uint at = first_lane(launch);
  if (at >= launch.end) return;
  const Cell cell = cell_at(at, job.out);
  const uint channels = job.group_channels.value;
  const uint first_channel = quotient(cell.channel, job.group_filters) * channels;
  Real sum = splat(0);
  for (uint offset = 0; offset < job.filter_height * job.filter_width.value; ++offset) {
    const uint y = cell.y * job.stride_y.value + quotient(offset, job.filter_width) - job.padding_y;
    const uint x = cell.x * job.stride_x.value + rest_of(offset, job.filter_width) - job.padding_x;
    if (y >= job.in.height.value || x >= job.in.width.value) continue;
    for (uint i = 0; i < channels; ++i) {
      const float weight = state[job.weights + (offset * channels + i) * job.weight_columns + cell.channel];
      sum = fma(splat(weight), load(in, index_in(job.in, first_channel + i, y, x, cell.column)), sum);
    }
  }
  Word largest = splat_word(0);
  store(finished(sum, job.finish, state, cell.channel, at, &largest), out, at);
  watch(largest, launch, status);
}

VECTOR_KERNEL void convolve_groups_backward(Launch launch, Grouped job, global Status* status,
                                            global const float* state, global const float* in,
                                            global const float* gradient, global float* out) {
  const uint at = first_lane(launch);
  if (at >= launch.end) return;
  const Cell cell = cell_at(at, job.in);
  const uint first_filter = quotient(cell.channel, job.group_channels) * job.group_filters.value;
  Real sum = splat(0);
  for (uint offset = 0; offset < job.filter_height * job.filter_width.value; ++offset) {
    // The output that read this input through this tap, if there is one.
    const uint strided_y = cell.y + job.padding_y - quotient(offset, job.filter_width);
    const uint strided_x = cell.x + job.padding_x - rest_of(offset, job.filter_width);
    const uint y = quotient(strided_y, job.stride_y);
    const uint x = quotient(strided_x, job.stride_x);
    if (y >= job.out.height.value || y * job.stride_y.value != strided_y) continue;
    if (x >= job.out.width.value || x * job.stride_x.value != strided_x) continue;
    const uint tap = offset * job.group_channels.value + rest_of(cell.channel, job.group_channels);
    for (uint filter = first_filter; filter < first_filter + job.group_filters.value; ++filter) {
      const float weight = state[job.weights + tap * job.weight_columns + filter];
      sum = fma(splat(weight), load(gradient, index_in(job.out, filter, y, x, cell.column)), sum);
    }
  }
  Word largest = splat_word(0);
  store(finished(sum, job.finish, in, 0, at, &largest), out, at);
  watch(largest, launch, status);
}

// The first stage of the gradients of the entries (tap, filter). The tap after the last is the bias. Lane i of an entry
// adds the places i, i + lanes, i + 2 lanes, ...
//
// `sums` is indexed [i / kChannelLanes][entry][i % kChannelLanes], ready for fold().
VECTOR_KERNEL void grouped_weight_sums(Launch launch, Grouped job, global Status* status, global const float* in,
                                       global const float* gradient, global float* sums) {
  const uint at = first_lane(launch);
  if (at >= launch.end) return;
  const uint entry = quotient(at, job.lanes);
  const uint lane = rest_of(at, job.lanes);
  const uint filter = rest_of(entry, job.filters);
  const uint tap = quotient(entry, job.filters);
  const uint offset = quotient(tap, job.group_channels);
  const uint channel =
      quotient(filter, job.group_filters) * job.group_channels.value + rest_of(tap, job.group_channels);
  const uint down = quotient(offset, job.filter_width);
  const uint across = rest_of(offset, job.filter_width);
  const uint places = index_in(job.out, 1, 0, 0, 0);
  Real sum = splat(0);
  for (uint place = lane; place < places; place += job.lanes.value) {
    const Cell cell = cell_at(place, job.out);
    const uint y = cell.y * job.stride_y.value + down - job.padding_y;
    const uint x = cell.x * job.stride_x.value + across - job.padding_x;
    Real seen = splat(down == job.filter_height ? 1 : 0);
    if (down < job.filter_height && y < job.in.height.value && x < job.in.width.value)
      seen = load(in, index_in(job.in, channel, y, x, cell.column));
    sum = fma(seen, load(gradient, filter * places + place), sum);
  }
  store(settled(sum, launch, status), sums,
        (lane / kChannelLanes * job.entries + entry) * kChannelLanes + lane % kChannelLanes);
}
