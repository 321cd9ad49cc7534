// A grouped convolution. Groups are mostly too narrow for the tiles of a matrix product, so a lane makes one entry, in
// one chain of fma. The taps come in a product's order.

// The usual depthwise filter gets loops of a known length, so that a GPU has all its loads in flight at once.
static inline bool is_depthwise_3x3(Grouped args) {
  return args.filter_height == 3 && args.filter_width.value == 3 && args.group_channels.value == 1 &&
         args.group_filters.value == 1;
}

// A tap that falls outside adds a product with 0, which changes no bit.
__attribute__((always_inline)) static inline Real sum_of_taps(Grouped args, Cell cell, uint height, uint width,
                                                              uint channels, global const float* state, ConstBatch in) {
  const uint first_channel = quotient(cell.channel, args.group_filters) * channels;
  Real sum = splat(0);
  UNROLLED_BY_3
  for (uint down = 0; down < height; ++down) {
    const uint y = cell.y * args.stride_y.value + down * args.dilation_y - args.padding_y;
    UNROLLED_BY_3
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
  const Real sum = is_depthwise_3x3(args) ? sum_of_taps(args, cell, 3, 3, 1, state, in)
                                          : sum_of_taps(args, cell, args.filter_height, args.filter_width.value,
                                                        args.group_channels.value, state, in);
  Word largest = splat_word(0);
  store_batch(apply_epilogue(sum, args.epilogue, state, cell.channel, at, &largest), out, at);
  flag_if_not_finite(largest, status);
}

// Along one side: the output whose window begins here, or else a place past all outputs.
static inline uint reader_of(uint start, Divisor stride) {
  return quotient(start, stride) * stride.value == start ? quotient(start, stride) : ~0U;
}

__attribute__((always_inline)) static inline Real sum_of_readers(Grouped args, Cell cell, uint height, uint width,
                                                                 uint filters, global const float* state,
                                                                 ConstBatch gradient) {
  const uint first_filter = quotient(cell.channel, args.group_channels) * filters;
  Real sum = splat(0);
  const uint own_tap = rest_of(cell.channel, args.group_channels);
  UNROLLED_BY_3
  for (uint down = 0; down < height; ++down) {
    const uint y = reader_of(cell.y + args.padding_y - down * args.dilation_y, args.stride_y);
    UNROLLED_BY_3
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
VECTOR_KERNEL void convolve_groups_backward(Launch launch, Grouped args, global Status* status,
                                            global const float* state, ConstBatch in, ConstBatch gradient, Batch out) {
  const uint at = first_lane(launch);
  if (at >= launch.end) return;
  const Cell cell = cell_at(at, args.in);
  const Real sum = checked_and_floored(is_depthwise_3x3(args)
                                           ? sum_of_readers(args, cell, 3, 3, 1, state, gradient)
                                           : sum_of_readers(args, cell, args.filter_height, args.filter_width.value,
                                                            args.group_filters.value, state, gradient),
                                       status);
  store_batch(args.epilogue.action == kReluBackward ? sloped(sum, load_batch(in, at), args.epilogue.slope) : sum, out,
              at);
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

// The same sums for depthwise filters of 3x3. A lane does all entries of one filter, and so reads each gradient once.
VECTOR_KERNEL void depthwise_weight_sums(Launch launch, Grouped args, global Status* status, ConstBatch in,
                                         ConstBatch gradient, global float* sums) {
  enum { kTaps = 9 };
  const uint at = first_lane(launch);
  if (at >= launch.end) return;
  const uint filter = quotient(at, args.lanes);
  const uint lane = rest_of(at, args.lanes);
  const uint places = index_in(args.out, 1, 0, 0, 0);
  Real of_taps[kTaps + 1] = {splat(0)};
  for (uint place = lane; place < places; place += args.lanes.value) {
    const Cell cell = cell_at(place, args.out);
    const Real own = load_batch(gradient, filter * places + place);
    UNROLLED
    for (uint tap = 0; tap < kTaps; ++tap) {
      const uint y = cell.y * args.stride_y.value + tap / 3 * args.dilation_y - args.padding_y;
      const uint x = cell.x * args.stride_x.value + tap % 3 * args.dilation_x - args.padding_x;
      const bool exists = y < args.in.height.value && x < args.in.width.value;
      of_taps[tap] =
          fma(exists ? load_batch(in, index_in(args.in, filter, y, x, cell.column)) : splat(0), own, of_taps[tap]);
    }
    of_taps[kTaps] += own;
  }
  UNROLLED
  for (uint tap = 0; tap <= kTaps; ++tap) {
    const uint entry = tap * args.filters.value + filter;
    if (entry < args.entries) store(checked_and_floored(of_taps[tap], status), sums, index_of_sum(args, entry, lane));
  }
}
