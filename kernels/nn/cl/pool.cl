// The largest, the mean or the sum of each window. A window is read line by line, and the first of equal values is its
// largest. Padding counts as zero in a mean, and is never the largest.

static inline Real share_of_window(Pool job) {
  return job.reduction == kSumOfWindow ? splat(1)
                                       : reciprocal(to_real(splat_word(job.window_height * job.window_width)));
}

// `winners` takes the place of the largest value in each window.
VECTOR_KERNEL void pool(Launch launch, Pool job, global Status* status, global const float* in, global float* winners,
                        global float* out) {
  const uint at = first_lane(launch);
  if (at >= launch.end) return;
  const Cell cell = cell_at(at, job.out);
  const uint top = cell.y * job.stride_y.value;  // in the padded image
  const uint left = cell.x * job.stride_x.value;
  const uint first_y = max(top, job.padding_y) - top;
  const uint first_x = max(left, job.padding_x) - left;
  const uint end_y = min(job.window_height, job.in.height.value + job.padding_y - top);
  const uint end_x = min(job.window_width, job.in.width.value + job.padding_x - left);
  const uint corner = index_in(job.in, cell.channel, top - job.padding_y, left - job.padding_x, cell.column);
  Real sum = splat(0);
  Real largest = load(in, corner + index_in(job.in, 0, first_y, first_x, 0));
  Word winner = splat_word(first_y * job.window_width + first_x);
  for (uint y = first_y; y < end_y; ++y) {
    for (uint x = first_x; x < end_x; ++x) {
      const Real value = load(in, corner + index_in(job.in, 0, y, x, 0));
      sum += value;
      winner = value > largest ? splat_word(y * job.window_width + x) : winner;
      largest = larger(largest, value);
    }
  }
  if (job.reduction == kLargestOfWindow) {
    store(to_real(winner), winners, at);
    store(largest, out, at);
  } else {
    store(settled(sum * share_of_window(job), launch, status), out, at);
  }
}

static inline uint first_window_over(uint place, uint window, Divisor stride) {
  return place < window ? 0 : quotient(place - window, stride) + 1;
}

// Each input adds up, line by line, the gradients of the windows that it counts in.
VECTOR_KERNEL void pool_backward(Launch launch, Pool job, global Status* status, global const float* winners,
                                 global const float* pooled, global const float* gradient, global float* out) {
  const uint at = first_lane(launch);
  if (at >= launch.end) return;
  const Cell cell = cell_at(at, job.in);
  const uint padded_y = cell.y + job.padding_y;
  const uint padded_x = cell.x + job.padding_x;
  const uint end_y = min(quotient(padded_y, job.stride_y) + 1, job.out.height.value);
  const uint end_x = min(quotient(padded_x, job.stride_x) + 1, job.out.width.value);
  Real sum = splat(0);
  for (uint y = first_window_over(padded_y, job.window_height, job.stride_y); y < end_y; ++y) {
    for (uint x = first_window_over(padded_x, job.window_width, job.stride_x); x < end_x; ++x) {
      const uint window = index_in(job.out, cell.channel, y, x, cell.column);
      Real term = load(gradient, window);
      if (job.reduction == kLargestOfWindow) {
        const uint place = (padded_y - y * job.stride_y.value) * job.window_width + padded_x - x * job.stride_x.value;
        term = load(winners, window) == to_real(splat_word(place)) ? term : splat(0);
        term = sloped(term, load(pooled, window), job.gate_slope);  // a winner's value is its window's
      }
      sum += term;
    }
  }
  store(settled(job.reduction == kLargestOfWindow ? sum : sum * share_of_window(job), launch, status), out, at);
}
