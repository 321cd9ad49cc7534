// A matrix product for CPUs, and for any device that cannot run work-groups. One work-item makes one tile of C, in
// vector registers.
//
// Defines   TILE_ROWS, TILE_COLUMNS, LANES.
// Requires  TILE_COLUMNS divides the columns of a batch, so that a tile lies within one pixel. Not a weight gradient.
#define VECTORS (TILE_COLUMNS / LANES)

kernel void product(Launch launch, Product args, global Status* status, global const float* restrict a,
                    global const float* restrict b, global const float* restrict extra,
                    global const float* restrict maxima, Batch APART c) {
  const uint number = launch.first + get_global_id(0);
  if (number >= launch.end) return;
  const Tile tile = tile_at(number, args, args.rows, TILE_ROWS, TILE_COLUMNS);
  size_t row_at[TILE_ROWS];  // rows beyond the last repeat it, and are never stored
#pragma unroll
  for (uint i = 0; i < TILE_ROWS; ++i) row_at[i] = a_index(args, min(tile.row + i, args.rows - 1), 0);

  Real sums[TILE_ROWS][VECTORS] = {0};
  for (uint begin = tile.begin, end = 0; begin < tile.end; begin = end) {
    end = min(segment_end(args, begin), tile.end);
    const int b_at = b_index(args, begin, tile.column);
    if (b_at < 0) continue;
    global const float* down = a + args.a_offset + a_index(args, 0, begin);
    global const float* across = b + args.b_offset + b_at;
#pragma unroll 1
    for (uint k = begin; k < end; ++k, down += a_stride(args), across += b_stride(args)) {
#pragma unroll
      for (uint i = 0; i < TILE_ROWS; ++i) {
        const Real factor = splat(down[row_at[i]]);
#pragma unroll
        for (uint j = 0; j < VECTORS; ++j) sums[i][j] = multiply_add(factor, load(across, j * LANES), sums[i][j]);
      }
    }
  }

  // A copy, so that the sums stay in registers although the next loop is not unrolled.
  Real totals[TILE_ROWS][VECTORS];
#pragma unroll
  for (uint i = 0; i < TILE_ROWS * VECTORS; ++i) totals[i / VECTORS][i % VECTORS] = sums[i / VECTORS][i % VECTORS];
  Word largest = splat_word(0);
#pragma unroll 1
  for (uint i = 0; i < min((uint)TILE_ROWS, args.rows - tile.row); ++i) {
#pragma unroll
    for (uint j = 0; j < VECTORS; ++j) {
      store_entries(totals[i][j], args, tile, tile.row + i, tile.column + j * LANES, true, extra, maxima, c, &largest);
    }
  }
  flag_if_not_finite(largest, status);
}
