// The largest, the mean or the sum of each window. A window is read line by line, and the first of equal values is its
// largest. Padding counts as zero in a mean, and is never the largest.

static inline Real share_of_window(Pool args) {
  return args.reduction == kSumOfWindow ? splat(1)
                                        : reciprocal(to_real(splat_word(args.window_height * args.window_width)));
}

// A max-pool stores in `winners` where in each window its largest value lies.
VECTOR_KERNEL void pool(Launch launch, Pool args, global Status* status, ConstBatch in, global float* winners,
                        Batch out) {
  const uint at = first_lane(launch);
  if (at >= launch.end) return;
  const Cell cell = cell_at(at, args.out);
  const uint top = cell.y * args.stride_y.value;  // in the padded image
  const uint left = cell.x * args.stride_x.value;
  const uint first_y = max(top, args.padding_y) - top;
  const uint first_x = max(left, args.padding_x) - left;
  const uint end_y = min(args.window_height, args.in.height.value + args.padding_y - top);
  const uint end_x = min(args.window_width, args.in.width.value + args.padding_x - left);
  const uint corner = index_in(args.in, cell.channel, top - args.padding_y, left - args.padding_x, cell.column);
  Real sum = splat(0);
  Real largest = load_batch(in, corner + index_in(args.in, 0, first_y, first_x, 0));
  Word winner = splat_word(first_y * args.window_width + first_x);
  for (uint y = first_y; y < end_y; ++y) {
    for (uint x = first_x; x < end_x; ++x) {
      const Real value = load_batch(in, corner + index_in(args.in, 0, y, x, 0));
      sum += value;
      winner = value > largest ? splat_word(y * args.window_width + x) : winner;
      largest = larger(largest, value);
    }
  }
  if (args.reduction == kLargestOfWindow) {
    store(to_real(winner), winners, at);
    store_batch(largest, out, at);
  } else {
    store_batch(checked_and_floored(sum * share_of_window(args), status), out, at);
  }
}

static inline uint first_window_over(uint place, uint window, Divisor stride) {
  return place < window ? 0 : quotient(place - window, stride) + 1;
}

// Each input adds up, line by line, the gradients of the windows that it counts in.
VECTOR_KERNEL void pool_backward(Launch launch, Pool args, global Status* status, global const float* winners,
                                 ConstBatch pooled, ConstBatch gradient, Batch out) {
  const uint at = first_lane(launch);
  if (at >= launch.end) return;
  const Cell cell = cell_at(at, args.in);
  const uint padded_y = cell.y + args.padding_y;
  const uint padded_x = cell.x + args.padding_x;
  const uint end_y = min(quotient(padded_y, args.stride_y) + 1, args.out.height.value);
  const uint end_x = min(quotient(padded_x, args.stride_x) + 1, args.out.width.value);
  Real sum = splat(0);
  for (uint y = first_window_over(padded_y, args.window_height, args.stride_y); y < end_y; ++y) {
    for (uint x = first_window_over(padded_x, args.window_width, args.stride_x); x < end_x; ++x) {
      const uint window = index_in(args.out, cell.channel, y, x, cell.column);
      Real term = load_batch(gradient, window);
      if (args.reduction == kLargestOfWindow) {
        const uint place =
            (padded_y - y * args.stride_y.value) * args.window_width + padded_x - x * args.stride_x.value;
        term = load(winners, window) == to_real(splat_word(place)) ? term : splat(0);
        term = sloped(term, load_batch(pooled, window), args.slope);  // the pooled value has the winner's sign
      }
      sum += term;
    }
  }
  store_batch(checked_and_floored(args.reduction == kLargestOfWindow ? sum : sum * share_of_window(args), status), out,
              at);
}
