// convolve_groups and convolve_groups_backward for GPUs, where each filter sees one channel. A work-item makes a strip
// of neighbours along x, which share most of the values that they read.
//
// Defines  BACKWARD: 0 or 1. FILTER_HEIGHT, FILTER_WIDTH. STRIDE_X, which divides STRIP. PADDING_X. ITEMS. LANES is 4.
//          There is no dilation along x.

// The values that a strip reads in one row begin so far before its own first, or that of its first window.
#define BEFORE (BACKWARD ? FILTER_WIDTH : PADDING_X)
#define READS (BACKWARD ? BEFORE + STRIP + PADDING_X : (STRIP - 1) * STRIDE_X + FILTER_WIDTH)

// Which of them a tap joins to the strip's value i, if any.
static inline int read_of(int i, int across) {
  if (!BACKWARD) return i * STRIDE_X + across;
  const int start = BEFORE * STRIDE_X + i + PADDING_X - across;
  return start % STRIDE_X == 0 ? start / STRIDE_X : -1;
}

// Or else zeros. Only the load itself depends on the condition, so it needs no branch.
static inline Real load_batch_if(bool exists, ConstBatch batch, uint index) {
#if HALVES
  return from_pairs(exists ? *(global const uint2*)(batch + index) : (uint2)(0));
#else
  return exists ? load(batch, index) : splat(0);
#endif
}

kernel __attribute__((reqd_work_group_size(ITEMS, 1, 1))) void tiled(Launch launch, Grouped args, global Status* status,
                                                                     global const float* restrict state,
#if BACKWARD
                                                                     ConstBatch APART seen,
#endif
                                                                     ConstBatch APART in, Batch APART out) {
  const Grid to = BACKWARD ? args.in : args.out;
  const Grid from = BACKWARD ? args.out : args.in;
  const uint strips = (to.width.value + STRIP - 1) / STRIP;
  const uint at = 4 * ((launch.first + get_group_id(0)) * ITEMS + get_local_id(0));
  const uint line = quotient(at, to.columns) / strips;
  const Cell cell = {quotient(line, to.height), rest_of(line, to.height), quotient(at, to.columns) % strips * STRIP,
                     rest_of(at, to.columns)};
  if (cell.channel >= args.filters.value) return;
  const uint first_x = (BACKWARD ? cell.x / STRIDE_X : cell.x * STRIDE_X) - BEFORE;
  Real sums[STRIP] = {0};
#if FILTER_HEIGHT <= 3
#pragma unroll
#else
#pragma unroll 1
#endif
  for (uint down = 0; down < FILTER_HEIGHT; ++down) {
    const uint y = BACKWARD ? reader_of(cell.y + args.padding_y - down * args.dilation_y, args.stride_y)
                            : cell.y * args.stride_y.value + down * args.dilation_y - args.padding_y;
    const uint width = y < from.height.value ? from.width.value : 0;
    const uint first = index_in(from, cell.channel, y, first_x, cell.column);
    Real values[READS];
#pragma unroll
    for (uint i = 0; i < READS; ++i) values[i] = load_batch_if(first_x + i < width, in, first + i * from.columns.value);
#pragma unroll
    for (uint across = 0; across < FILTER_WIDTH; ++across) {
      const Real weight =
          splat(state[args.weights + (down * FILTER_WIDTH + across) * args.weight_columns + cell.channel]);
#pragma unroll
      for (uint i = 0; i < STRIP; ++i) {
        if (read_of(i, across) >= 0) sums[i] = fma(weight, values[read_of(i, across)], sums[i]);
      }
    }
  }
  Word largest = 0;
#pragma unroll
  for (uint i = 0; i < STRIP; ++i) {
    const uint index = index_in(to, cell.channel, cell.y, cell.x + i, cell.column);
    if (cell.x + i >= to.width.value) continue;
#if BACKWARD
    store_input_gradient(sums[i], args, seen, out, index, &largest);
#else
    store_batch(apply_epilogue(sums[i], args.epilogue, state, cell.channel, index, &largest), out, index);
#endif
  }
  flag_if_not_finite(largest, status);
}
