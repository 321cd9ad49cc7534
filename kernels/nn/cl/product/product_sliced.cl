// A small matrix product for GPUs, which needs no second launch to add its parts. A work-group makes all parts of one
// tile, one for each slice at a time, and adds them in their order.
//
// Requires  No row of biases. A work-item for each quad of the tile. A slice's slabs have room for its tile.
#define TILE_QUADS (TILE_ROWS * TILE_COLUMNS / 4)

kernel __attribute__((reqd_work_group_size(SLICES * ITEMS, 1, 1))) void product(
    Launch launch, Product args, global Status* status, global const float* restrict a, global const float* restrict b,
    global const float* restrict extra, global const float* restrict maxima, Batch APART c) {
  local float4 slabs[SLICES][SLICE_QUADS];
  const uint slice = get_local_id(0) / ITEMS;
  const uint quad = get_local_id(0) % TILE_QUADS;
  Tile tile = tile_at(launch.first + get_group_id(0), args, args.rows, TILE_ROWS, TILE_COLUMNS);
  float4 total = splat(0);
  for (uint first = 0; first < args.depth; first += SLICES * args.part_depth) {
    tile.begin = first + slice * args.part_depth;
    tile.end = min(tile.begin + args.part_depth, args.depth);
    float4 sums[ITEM_ROWS][ITEM_COLUMNS / 4] = {0};
    add_part(args, tile, args.part_depth, a, b, slabs[slice], sums, false, 0);
    barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
    for (uint i = 0; i < ITEM_ROWS; ++i) {
#pragma unroll
      for (uint j = 0; j < ITEM_COLUMNS / 4; ++j) {
        slabs[slice][(row_of_sum(i) * TILE_COLUMNS + column_of_sum(j)) / 4] = sums[i][j];
      }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
    for (uint other = 0; other < SLICES; ++other) total += slabs[other][quad];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  const uint row = tile.row + quad / (TILE_COLUMNS / 4);
  const uint column = tile.column + quad % (TILE_COLUMNS / 4) * 4;
  Word largest = splat_word(0);
  store_entries(total, args, tile, row, column,
                get_local_id(0) < TILE_QUADS && row < args.rows && column < args.columns, extra, maxima, c, &largest);
  flag_if_not_finite(largest, status);
}
