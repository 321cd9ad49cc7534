// An integer product for GPUs that have no instruction for it. It multiplies the bytes as floats, which hold a sum of
// 1,024 such products exactly. After each stretch of that length, the sums are added to integer totals kept in C.
#define EXACT_WORDS 256

// Adds a stretch's sums to the integer totals, and gives the bits of those. A C of halves has no room for them, so then
// they are kept in `own`.
static inline float4 carried(float4 sums, Product args, Tile tile, uint row, uint column, bool is_inside, bool is_first,
                             Batch c, int4* own) {
  if (!is_inside) return splat(0);
  if (HALVES) return as_float4(*own = convert_int4(sums) + (is_first ? (int4)(0) : *own));
  const uint index = tile.c_offset + row * args.columns + column;
  const float4 total = as_float4(convert_int4(sums) + (is_first ? (int4)(0) : as_int4(load_batch(c, index))));
  if (tile.end - tile.begin > EXACT_WORDS) store_batch(total, c, index);
  return total;
}

kernel __attribute__((reqd_work_group_size(ITEMS, 1, 1))) void product(
    Launch launch, Product args, global Status* status, global const float* restrict a, global const float* restrict b,
    global const float* restrict extra, global const float* restrict maxima, Batch APART c) {
  local float4 slabs[SLICE_QUADS];
  Tile rest = tile_at(launch.first + get_group_id(0), args, args.rows, TILE_ROWS, TILE_COLUMNS);
  const bool sums_bias = makes_bias_sums(args, rest);
  float4 sums[ITEM_ROWS][ITEM_COLUMNS / 4];
  float4 bias_sums;
  int4 totals[HALVES ? ITEM_ROWS * ITEM_COLUMNS / 4 + 1 : 1];  // the first is that of the biases
  for (bool is_first = true; rest.begin < rest.end; rest.begin += EXACT_WORDS, is_first = false) {
    Tile stretch = rest;
    stretch.end = min(rest.begin + EXACT_WORDS, rest.end);
    bias_sums = splat(0);
#pragma unroll
    for (uint n = 0; n < ITEM_ROWS * ITEM_COLUMNS / 4; ++n) sums[n % ITEM_ROWS][n / ITEM_ROWS] = splat(0);
    barrier(CLK_LOCAL_MEM_FENCE);
    add_part(args, stretch, stretch.end - stretch.begin, a, b, slabs, sums, sums_bias, &bias_sums);
#pragma unroll
    for (uint n = 0; n < ITEM_ROWS * ITEM_COLUMNS / 4; ++n) {
      const uint row = rest.row + row_of_sum(n % ITEM_ROWS);
      const uint column = rest.column + column_of_sum(n / ITEM_ROWS);
      float4* sum = &sums[n % ITEM_ROWS][n / ITEM_ROWS];
      *sum = carried(*sum, args, rest, row, column, (row < args.rows) & (column < args.columns), is_first, c,
                     totals + HALVES * (n + 1));
    }
    const uint column = rest.column + 4 * item_in_slice();
    bias_sums =
        carried(bias_sums, args, rest, args.rows, column, sums_bias && column < args.columns, is_first, c, totals);
  }
  store_tile(args, rest, sums, bias_sums, status, extra, maxima, c);
}
