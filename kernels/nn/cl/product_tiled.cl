// A matrix product for GPUs. A work-group is one slice, and makes one part of one tile.
kernel __attribute__((reqd_work_group_size(ITEMS, 1, 1))) void product(
    Launch launch, Product job, global Status* status, global const float* restrict a, global const float* restrict b,
    global const float* restrict extra, global float* restrict c) {
  local float4 slabs[SLICE_QUADS];
  const Tile tile = tile_at(launch.first + get_group_id(0), job, job.rows, TILE_ROWS, TILE_COLUMNS);
  float4 sums[ITEM_ROWS][ITEM_COLUMNS / 4] = {0};
  const bool sums_bias = WEIGHT_GRADIENT && job.bias_rows != 0 && tile.row == 0 && item_in_slice() < TILE_COLUMNS / 4;
  float4 bias_sums = splat(0);
  add_part(job, tile, tile.end - tile.begin, a, b, slabs, sums, sums_bias, &bias_sums);

  Word largest = splat_word(0);
#pragma unroll
  for (uint i = 0; i < ITEM_ROWS; ++i) {
#pragma unroll
    for (uint j = 0; j < ITEM_COLUMNS / 4; ++j) {
      const uint row = tile.row + row_of_sum(i);
      const uint column = tile.column + column_of_sum(j);
      finish_entries(sums[i][j], job, tile, row, column, (row < job.rows) & (column < job.columns), extra, c, &largest);
    }
  }
  if (sums_bias) {
    const uint column = tile.column + 4 * item_in_slice();
    finish_entries(bias_sums, job, tile, job.rows, column, column < job.columns, extra, c, &largest);
  }
  watch(largest, launch, status);
}
