// round_matrix for GPUs, on one plane. A work-group finds the factors of its rows and columns once, in local memory.
//
// Defines  AT_RANDOM: whether the flags say so.
#define ITEMS 128
#define ITEM_QUADS 2
#define TILE_ROWS (4 * ITEM_QUADS * ITEMS / 32)
#define TILE_COLUMNS ITEMS

kernel __attribute__((reqd_work_group_size(ITEMS, 1, 1))) void tiled(
    Launch launch, Rounding args, global Status* status, ConstBatch APART in, global const float* restrict maxima,
    global uchar* restrict signs, global uchar* restrict lines, global float* restrict quads) {
  local float of_rows[TILE_ROWS];
  local float4 of_columns[TILE_COLUMNS / 4];
  const uint item = get_local_id(0);
  const uint across = (args.padded_columns.value + TILE_COLUMNS - 1) / TILE_COLUMNS;
  const uint first_row = (launch.first + get_group_id(0)) / across * TILE_ROWS;
  const uint first_column = (launch.first + get_group_id(0)) % across * TILE_COLUMNS;
  const uint own_row = item / 32 * 4 * ITEM_QUADS;
  const uint padded_column = first_column + item % 32 * 4;
  const uint column = quad_place(0, padded_column, args).column;
  const bool is_inside = padded_column < args.padded_columns.value;

  Real values[ITEM_QUADS][4];
#pragma unroll
  for (uint i = 0; i < ITEM_QUADS; ++i) {
    const uint row = first_row + own_row + 4 * i;
    load_quad((QuadPlace){row / 4, row, row, padded_column, column}, args, in, values[i]);
  }
  const Real of_row = splat(maxima[args.row_maxima + min(first_row + item, args.rows.value - 1)]);
  const Real of_column = splat(maxima[column_maximum_at(first_column + item, args)]);
  if (item < TILE_ROWS) of_rows[item] = inverse_scale(of_row).x;
  ((local float*)of_columns)[item] = inverse_scale(of_column).x;
  flag_if_too_large(of_column, status);
  const Word counter = counter_at(column, args, status);
  barrier(CLK_LOCAL_MEM_FENCE);

#pragma unroll
  for (uint i = 0; i < ITEM_QUADS; ++i) {
    const uint row = first_row + own_row + 4 * i;
    if (!is_inside || row >= 4 * args.row_quads.value) continue;
    const QuadPlace place = {row / 4, row, row, padded_column, column};
    local const float* factors = of_rows + own_row + 4 * i;
    const Real row_factors[4] = {splat(factors[0]), splat(factors[1]), splat(factors[2]), splat(factors[3])};
    round_quad(place, args, values[i], row_factors, of_columns[item % 32], AT_RANDOM, HALVES, counter, signs, lines,
               quads);
  }
}
