// A weight gradient for CPUs, and for any device that cannot run work-groups. Both operands lie along k, but vectors
// must lie across it to keep the order of each sum. So a work-item transposes a slab of B, and uses it for BLOCKS
// blocks of TILE_ROWS rows, one after another.
//
// Defines   TILE_ROWS, TILE_COLUMNS, BLOCKS, LANES.
// Requires  LANES divides the columns of a batch.
#define VECTORS (TILE_COLUMNS / LANES)
#define SLAB_VECTORS (LANES == 16 ? 8 : 16)

// Transposes LANES x LANES values. Each shuffle moves the lowest bit of a value's index to the top.
static inline void transpose(Real* square) {
#pragma unroll
  for (uint shuffle = 1; shuffle < LANES; shuffle *= 2) {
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
static inline void transpose_slab(Product args, Tile tile, uint begin, uint end, global const float* b,
                                  Real slab[][VECTORS]) {
#pragma unroll 1
  for (uint j = 0; j < VECTORS; ++j) {
#pragma unroll 1
    for (uint k = begin; k < end; k += LANES) {
      Real square[LANES];
#pragma unroll
      for (uint i = 0; i < LANES; ++i)
        square[i] = load(b, min(tile.column + j * LANES + i, args.filters - 1) * args.depth + k);
      transpose(square);
#pragma unroll
      for (uint i = 0; i < LANES; ++i) slab[k - begin + i][j] = square[i];
    }
  }
}

static inline void add_block(Product args, uint first_row, uint begin, uint end, global const float* a,
                             Real slab[][VECTORS], Real* totals) {
  Real down[TILE_ROWS][SLAB_VECTORS];
#pragma unroll 1
  for (uint i = 0; i < TILE_ROWS; ++i) {
    const uint row = first_row + i;
    const int at = row < args.rows ? a_index(args, row, begin) : NOWHERE;
#pragma unroll
    for (uint v = 0; v < SLAB_VECTORS; ++v) {
      down[i][v] = at >= 0 && begin + v * LANES < end ? load(a, at + v * LANES) : splat(row == args.rows ? ONE : 0);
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

kernel void product(Launch launch, Product args, global Status* status, global const float* restrict a,
                    global const float* restrict b, global const float* restrict extra,
                    global const float* restrict maxima, Batch APART c) {
  const uint number = launch.first + get_global_id(0);
  if (number >= launch.end) return;
  const Tile tile = tile_at(number, args, args.rows + args.bias_rows, BLOCKS * TILE_ROWS, TILE_COLUMNS);
  const uint rows = min((uint)(BLOCKS * TILE_ROWS), args.rows + args.bias_rows - tile.row);
  Real totals[BLOCKS * TILE_ROWS * VECTORS] = {0};
  for (uint begin = tile.begin, end = 0; begin < tile.end; begin = end) {
    end = min(min(segment_end(args, begin), begin + SLAB_VECTORS * LANES), tile.end);
    Real slab[SLAB_VECTORS * LANES][VECTORS];
    transpose_slab(args, tile, begin, end, b + args.b_offset, slab);
#pragma unroll 1
    for (uint i = 0; i < rows; i += TILE_ROWS) {
      add_block(args, tile.row + i, begin, end, a + args.a_offset, slab, totals + i * VECTORS);
    }
  }

  Word largest = splat_word(0);
#pragma unroll 1
  for (uint i = 0; i < rows * VECTORS; ++i) {
    const uint column = tile.column + i % VECTORS * LANES;
    const Real total = count_from(column) < splat_word(args.filters) ? totals[i] : splat(0);
    store_entries(total, args, tile, tile.row + i / VECTORS, column, column < args.columns, extra, maxima, c, &largest);
  }
  flag_if_not_finite(largest, status);
}
