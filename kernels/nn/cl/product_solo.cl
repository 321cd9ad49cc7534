// A matrix product for CPUs, and for any device that cannot run work-groups. One work-item makes one tile of C, in
// vector registers.
//
// Defines   TILE_ROWS, TILE_COLUMNS, LANES.
// Requires  TILE_COLUMNS divides the columns of a batch, so that a tile lies within one pixel; but a weight gradient
//           needs only that LANES does.
#define VECTORS (TILE_COLUMNS / LANES)

#if WEIGHT_GRADIENT

// Each round moves the lowest bit of a value's place in the square to the top.
static inline void transpose(Real* square) {
#pragma unroll
  for (uint round = 1; round < LANES; round *= 2) {
    Real next[LANES];
#pragma unroll
    for (uint i = 0; i < LANES / 2; ++i) {
      next[i] = (Real)(square[2 * i].even, square[2 * i + 1].even);
      next[i + LANES / 2] = (Real)(square[2 * i].odd, square[2 * i + 1].odd);
    }
#pragma unroll
    for (uint i = 0; i < LANES; ++i) square[i] = next[i];
  }
}

// Both operands lie along k, but vectors must lie across it to keep the order of the sum. So B is turned, square by
// square. Columns of padding repeat the last filter's, and are cleared at the end.
static inline void add_run(Product job, Tile tile, uint begin, uint end, global const float* a, global const float* b,
                           Real sums[][VECTORS]) {
  int a_at[TILE_ROWS];
#pragma unroll
  for (uint i = 0; i < TILE_ROWS; ++i) a_at[i] = tile.row + i < job.rows ? a_index(job, tile.row + i, begin) : NOWHERE;
  for (uint k = begin; k < end; k += LANES) {
    Real down[TILE_ROWS];
    Real across[VECTORS][LANES];
#pragma unroll
    for (uint i = 0; i < TILE_ROWS; ++i) {
      down[i] = a_at[i] >= 0 ? load(a, a_at[i] + k - begin) : splat(tile.row + i == job.rows ? 1 : 0);
    }
#pragma unroll 1
    for (uint j = 0; j < VECTORS; ++j) {
      Real square[LANES];
#pragma unroll
      for (uint i = 0; i < LANES; ++i) {
        square[i] = load(b, min(tile.column + j * LANES + i, job.filters - 1) * job.depth + k);
      }
      transpose(square);
#pragma unroll
      for (uint i = 0; i < LANES; ++i) across[j][i] = square[i];
    }
#pragma unroll 1
    for (uint lane = 0; lane < LANES; ++lane) {
#pragma unroll
      for (uint i = 0; i < TILE_ROWS; ++i) {
        const Real factor = splat(((const float*)down)[i * LANES + lane]);
#pragma unroll
        for (uint j = 0; j < VECTORS; ++j) sums[i][j] = fma(factor, across[j][lane], sums[i][j]);
      }
    }
  }
}

#else

// Rows beyond the last repeat it, and are never stored.
static inline void add_run(Product job, Tile tile, uint begin, uint end, global const float* a, global const float* b,
                           Real sums[][VECTORS]) {
  const int b_at = b_index(job, begin, tile.column);
  if (b_at < 0) return;
  b += b_at;
  a += a_index(job, 0, begin);
  size_t a_at[TILE_ROWS];
#pragma unroll
  for (uint i = 0; i < TILE_ROWS; ++i) a_at[i] = a_index(job, min(tile.row + i, job.rows - 1), 0);
#pragma unroll 1
  for (uint k = begin; k < end; ++k, a += a_step(job), b += b_step(job)) {
#pragma unroll
    for (uint i = 0; i < TILE_ROWS; ++i) {
      const Real factor = splat(a[a_at[i]]);
#pragma unroll
      for (uint j = 0; j < VECTORS; ++j) sums[i][j] = fma(factor, load(b, j * LANES), sums[i][j]);
    }
  }
}

#endif

kernel void product(Launch launch, Product job, global Report* report, global const float* restrict a,
                    global const float* restrict b, global const float* restrict extra, global float* restrict c) {
  const uint number = launch.first + get_global_id(0);
  if (number >= launch.end) return;
  const uint rows = job.rows + job.bias_rows;
  const Tile tile = tile_at(number, job, rows, TILE_ROWS, TILE_COLUMNS);
  Real sums[TILE_ROWS][VECTORS] = {0};
  for (uint k = tile.begin; k < tile.end;) {
    const uint end = min(run_end(job, k), tile.end);
    add_run(job, tile, k, end, a + job.a_offset, b + job.b_offset, sums);
    k = end;
  }

  // A copy, so that the sums stay in registers although the next loop is not unrolled.
  Word largest = splat_word(0);
  Real totals[TILE_ROWS * VECTORS];
#pragma unroll
  for (uint i = 0; i < TILE_ROWS * VECTORS; ++i) totals[i] = sums[i / VECTORS][i % VECTORS];
#pragma unroll 1
  for (uint i = 0; i < TILE_ROWS * VECTORS; ++i) {
    const uint row = tile.row + i / VECTORS;
    const uint column = tile.column + i % VECTORS * LANES;
    const Real total = !WEIGHT_GRADIENT || count_from(column) < splat_word(job.filters) ? totals[i] : splat(0);
    finish_entries(total, job, tile, row, column, row < rows && column < job.columns, extra, c, &largest);
  }
  watch(largest, launch, report);
}
