// A matrix product for GPUs. A work-group is one slice, and makes one part of one tile.
kernel __attribute__((reqd_work_group_size(ITEMS, 1, 1))) void product(
    Launch launch, Product args, global Status* status, global const float* restrict a, global const float* restrict b,
    global const float* restrict extra, global const float* restrict maxima, Batch APART c) {
  local float4 slabs[SLICE_QUADS];
  const Tile tile = tile_at(launch.first + get_group_id(0), args, args.rows, TILE_ROWS, TILE_COLUMNS);
  float4 sums[ITEM_ROWS][ITEM_COLUMNS / 4] = {0};
  float4 bias_sums = splat(0);
  add_part(args, tile, tile.end - tile.begin, a, b, slabs, sums, makes_bias_sums(args, tile), &bias_sums);
  store_tile(args, tile, sums, bias_sums, status, extra, maxima, c);
}
