// A weight gradient for CPUs, and for any device that cannot run work-groups. Both operands lie along k, but vectors
// must lie across it to keep the order of each sum. So a work-item turns a slab of B, and then uses it for BLOCKS
// blocks of TILE_ROWS rows, one after another.
//
// Defines   TILE_ROWS, TILE_COLUMNS, BLOCKS, LANES.
// Requires  LANES divides the columns of a batch.
#define VECTORS (TILE_COLUMNS / LANES)
#define SLAB_VECTORS (LANES == 16 ? 8 : 16)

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

// Columns of padding repeat the last filter's, and are cleared at the end.
static inline void turn_slab(Product job, Tile tile, uint begin, uint end, global const float* b,
                             Real slab[][VECTORS]) {
#pragma unroll 1
  for (uint j = 0; j < VECTORS; ++j) {
#pragma unroll 1
    for (uint k = begin; k < end; k += LANES) {
      Real square[LANES];
#pragma unroll
      for (uint i = 0; i < LANES; ++i)
        square[i] = load(b, min(tile.column + j * LANES + i, job.filters - 1) * job.depth + k);
      transpose(square);
#pragma unroll
      for (uint i = 0; i < LANES; ++i) slab[k - begin + i][j] = square[i];
    }
  }
}

static inline void add_block(Product job, uint first_row, uint begin, uint end, global const float* a,
                             Real slab[][VECTORS], Real* totals) {
  Real down[TILE_ROWS][SLAB_VECTORS];
#pragma unroll 1
  for (uint i = 0; i < TILE_ROWS; ++i) {
    const uint row = first_row + i;
    const int at = row < job.rows ? a_index(job, row, begin) : NOWHERE;
#pragma unroll
    for (uint v = 0; v < SLAB_VECTORS; ++v) {
      down[i][v] = at >= 0 && begin + v * LANES < end ? load(a, at + v * LANES) : splat(row == job.rows ? ONE : 0);
    }
  }
  Real sums[TILE_ROWS * VECTORS];
#pragma unroll
  for (uint i = 0; i < TILE_ROWS * VECTORS; ++i) sums[i] = totals[i];
#pragma unroll 1
  for (size_t k = 0; k < end - begin; ++k) {
#pragma unroll
    for (uint i = 0; i < TILE_ROWS; ++i) {
      const Real factor = splat(((const float*)down[i])[k]);
#pragma unroll
      for (uint j = 0; j < VECTORS; ++j)
        sums[i * VECTORS + j] = multiply_add(factor, slab[k][j], sums[i * VECTORS + j]);
    }
  }
#pragma unroll
  for (uint i = 0; i < TILE_ROWS * VECTORS; ++i) totals[i] = sums[i];
}

kernel void product(Launch launch, Product job, global Status* status, global const float* restrict a,
                    global const float* restrict b, global const float* restrict extra,
                    global const float* restrict maxima, global float* restrict c) {
  const uint number = launch.first + get_global_id(0);
  if (number >= launch.end) return;
  const Tile tile = tile_at(number, job, job.rows + job.bias_rows, BLOCKS * TILE_ROWS, TILE_COLUMNS);
  const uint rows = min((uint)(BLOCKS * TILE_ROWS), job.rows + job.bias_rows - tile.row);
  Real totals[BLOCKS * TILE_ROWS * VECTORS] = {0};
  for (uint begin = tile.begin, end = 0; begin < tile.end; begin = end) {
    end = min(min(run_end(job, begin), begin + SLAB_VECTORS * LANES), tile.end);
    Real slab[SLAB_VECTORS * LANES][VECTORS];
    turn_slab(job, tile, begin, end, b + job.b_offset, slab);
#pragma unroll 1
    for (uint i = 0; i < rows; i += TILE_ROWS) {
      add_block(job, tile.row + i, begin, end, a + job.a_offset, slab, totals + i * VECTORS);
    }
  }

  Word largest = splat_word(0);
#pragma unroll 1
  for (uint i = 0; i < rows * VECTORS; ++i) {
    const uint column = tile.column + i % VECTORS * LANES;
    const Real total = count_from(column) < splat_word(job.filters) ? totals[i] : splat(0);
    finish_entries(total, job, tile, tile.row + i / VECTORS, column, column < job.columns, extra, maxima, c, &largest);
  }
  watch(largest, launch, status);
}
