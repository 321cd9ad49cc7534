// A grouped convolution. Groups are mostly too narrow for the tiles of a matrix product, so a lane makes one entry, in
// one chain of fma. The taps come in a product's order.

// A tap that falls outside adds a product with 0, which changes no bit.
static inline Real sum_of_taps(Grouped args, Cell cell, global const float* state, ConstBatch in) {
  const uint width = args.filter_width.value;
  const uint channels = args.group_channels.value;
  const uint first_channel = quotient(cell.channel, args.group_filters) * channels;
  Real sum = splat(0);
  for (uint down = 0; down < args.filter_height; ++down) {
    const uint y = cell.y * args.stride_y.value + down * args.dilation_y - args.padding_y;
    for (uint across = 0; across < width; ++across) {
      const uint x = cell.x * args.stride_x.value + across * args.dilation_x - args.padding_x;
      const bool exists = y < args.in.height.value && x < args.in.width.value;
      for (uint i = 0; i < channels; ++i) {
        const float weight =
            state[args.weights + ((down * width + across) * channels + i) * args.weight_columns + cell.channel];
        sum = fma(splat(weight),
                  exists ? load_batch(in, index_in(args.in, first_channel + i, y, x, cell.column)) : splat(0), sum);
      }
    }
  }
  return sum;
}

VECTOR_KERNEL void convolve_groups(Launch launch, Grouped args, global Status* status, global const float* state,
                                   ConstBatch in, Batch out) {
  const uint at = first_lane(launch);
  if (at >= launch.end) return;
  const Cell cell = cell_at(at, args.out);
  Word largest = splat_word(0);
  store_batch(apply_epilogue(sum_of_taps(args, cell, state, in), args.epilogue, state, cell.channel, at, &largest), out,
              at);
  flag_if_not_finite(largest, status);
}

// Along one side: the output whose window begins here, or else a place past all outputs.
static inline uint reader_of(uint start, Divisor stride) {
  return quotient(start, stride) * stride.value == start ? quotient(start, stride) : ~0U;
}

static inline Real sum_of_readers(Grouped args, Cell cell, global const float* state, ConstBatch gradient) {
  const uint width = args.filter_width.value;
  const uint filters = args.group_filters.value;
  const uint first_filter = quotient(cell.channel, args.group_channels) * filters;
  Real sum = splat(0);
  const uint own_tap = rest_of(cell.channel, args.group_channels);
  for (uint down = 0; down < args.filter_height; ++down) {
    const uint y = reader_of(cell.y + args.padding_y - down * args.dilation_y, args.stride_y);
    for (uint across = 0; across < width; ++across) {
      const uint x = reader_of(cell.x + args.padding_x - across * args.dilation_x, args.stride_x);
      const bool exists = y < args.out.height.value && x < args.out.width.value;
      const uint tap = (down * width + across) * args.group_channels.value + own_tap;
      for (uint i = 0; i < filters; ++i) {
        const float weight = state[args.weights + tap * args.weight_columns + first_filter + i];
        sum =
            fma(splat(weight),
                exists ? load_batch(gradient, index_in(args.out, first_filter + i, y, x, cell.column)) : splat(0), sum);
      }
    }
  }
  return sum;
}

// `in` is read only to undo a ReLU before the convolution.
static inline void store_input_gradient(Real sum, Grouped args, ConstBatch in, Batch out, uint at, Word* largest) {
  *largest = max(*largest, magnitude_bits(sum));
  const Real value = floored(sum);
  store_batch(args.epilogue.action == kReluBackward ? sloped(value, load_batch(in, at), args.epilogue.slope) : value,
              out, at);
}

VECTOR_KERNEL void convolve_groups_backward(Launch launch, Grouped args, global Status* status,
                                            global const float* state, ConstBatch in, ConstBatch gradient, Batch out) {
  const uint at = first_lane(launch);
  if (at >= launch.end) return;
  Word largest = splat_word(0);
  store_input_gradient(sum_of_readers(args, cell_at(at, args.in), state, gradient), args, in, out, at, &largest);
  flag_if_not_finite(largest, status);
}

static inline uint index_of_sum(Grouped args, uint entry, uint lane) {
  return (lane / kChannelLanes * args.entries + entry) * kChannelLanes + lane % kChannelLanes;
}

// The first stage of the gradients of the entries (tap, filter). The tap after the last is the bias. Lane i of an entry
// adds the places i, i + lanes, i + 2 lanes, ...
//
// `sums` is indexed [i / kChannelLanes][entry][i % kChannelLanes], ready for reduce_parts().
VECTOR_KERNEL void grouped_weight_sums(Launch launch, Grouped args, global Status* status, ConstBatch in,
                                       ConstBatch gradient, global float* sums) {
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
      seen = load_batch(in, index_in(args.in, channel, y, x, cell.column));
    sum = fma(seen, load_batch(gradient, filter * places + place), sum);
  }
  store(checked_and_floored(sum, status), sums, index_of_sum(args, entry, lane));
}

// The same sums for depthwise filters. A lane does kTapsOfALane taps of one filter, and so reads the gradient less
// often. The first of those lanes does the bias too.
VECTOR_KERNEL void depthwise_weight_sums(Launch launch, Grouped args, global Status* status, ConstBatch in,
                                         ConstBatch gradient, global float* sums) {
  const uint at = first_lane(launch);
  if (at >= launch.end) return;
  const uint filter = rest_of(quotient(at, args.lanes), args.filters);
  const uint first_tap = quotient(quotient(at, args.lanes), args.filters) * kTapsOfALane;
  const uint taps = args.filter_height * args.filter_width.value;
  const uint lane = rest_of(at, args.lanes);
  const uint places = index_in(args.out, 1, 0, 0, 0);
  Cell offsets[kTapsOfALane];  // `column` is the offset in memory
  UNROLLED
  for (uint i = 0; i < kTapsOfALane; ++i) {
    const uint tap = min(first_tap + i, taps - 1);
    offsets[i].y = quotient(tap, args.filter_width) * args.dilation_y - args.padding_y;
    offsets[i].x = rest_of(tap, args.filter_width) * args.dilation_x - args.padding_x;
    offsets[i].column = index_in(args.in, filter, offsets[i].y, offsets[i].x, 0);
  }
  Real of_taps[kTapsOfALane] = {splat(0)};
  Real of_bias = splat(0);
  for (uint place = lane; place < places; place += args.lanes.value) {
    const Cell cell = cell_at(place, args.out);
    const uint y = cell.y * args.stride_y.value;
    const uint x = cell.x * args.stride_x.value;
    const uint corner = index_in(args.in, 0, y, x, cell.column);
    const Real own = load_batch(gradient, filter * places + place);
    UNROLLED
    for (uint i = 0; i < kTapsOfALane; ++i) {
      const bool exists = y + offsets[i].y < args.in.height.value && x + offsets[i].x < args.in.width.value;
      const Real seen = load_batch(in, exists ? corner + offsets[i].column : 0);
      of_taps[i] = exists ? fma(seen, own, of_taps[i]) : of_taps[i];
    }
    of_bias += own;
  }
  UNROLLED
  for (uint i = 0; i <= kTapsOfALane; ++i) {
    const uint entry = (i < kTapsOfALane ? first_tap + i : taps) * args.filters.value + filter;
    if (i < kTapsOfALane ? first_tap + i < taps : first_tap == 0 && entry < args.entries)
      store(checked_and_floored(i < kTapsOfALane ? of_taps[i % kTapsOfALane] : of_bias, status), sums,
            index_of_sum(args, entry, lane));
  }
}
