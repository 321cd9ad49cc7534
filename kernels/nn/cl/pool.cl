// Max and average pooling. A window is read line by line, and the first of equal values is its largest.

static inline Real share_of_window(Pool job) {
  return reciprocal(to_real(splat_word(job.window_height * job.window_width)));
}

// `winners` takes the place of the largest value in each window.
VECTOR_KERNEL void pool(Launch launch, Pool job, global Status* status, global const float* in, global float* winners,
                        global float* out) {
  const uint at = first_lane(launch);
  if (at >= launch.end) return;
  const Cell cell = cell_at(at, job.out);
  const uint corner =
      index_in(job.in, cell.channel, cell.y * job.stride_y.value, cell.x * job.stride_x.value, cell.column);
  Real sum = splat(0);
  Real largest = load(in, corner);
  Word winner = splat_word(0);
  for (uint y = 0; y < job.window_height; ++y) {
    for (uint x = 0; x < job.window_width; ++x) {
      const Real value = load(in, corner + index_in(job.in, 0, y, x, 0));
      sum += value;
      winner = value > largest ? splat_word(y * job.window_width + x) : winner;
      largest = larger(largest, value);
    }
  }
  if (job.takes_largest != 0) {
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
  const uint end_y = min(quotient(cell.y, job.stride_y) + 1, job.out.height.value);
  const uint end_x = min(quotient(cell.x, job.stride_x) + 1, job.out.width.value);
  Real sum = splat(0);
  for (uint y = first_window_over(cell.y, job.window_height, job.stride_y); y < end_y; ++y) {
    for (uint x = first_window_over(cell.x, job.window_width, job.stride_x); x < end_x; ++x) {
      const uint window = index_in(job.out, cell.channel, y, x, cell.column);
      Real term = load(gradient, window);
      if (job.takes_largest != 0) {
        const uint place = (cell.y - y * job.stride_y.value) * job.window_width + cell.x - x * job.stride_x.value;
        term = load(winners, window) == to_real(splat_word(place)) ? term : splat(0);
        term = sloped(term, load(pooled, window), job.gate_slope);  // a winner's value is its window's
      }
      sum += term;
    }
  }
  store(settled(job.takes_largest != 0 ? sum : sum * share_of_window(job), launch, status), out, at);
}
