// From the sums that the warps of a product on tensor cores hold to C. It does what store_entries() does, with fewer
// instructions. Sums outside C are 0, and borrow the scales of its last row and column.

// In each block of columns, four sums of two rows that lie four apart. The even ones are of the upper row.
typedef struct {
  uint8 of_block[COLUMN_BLOCKS];
} RowPair;

INLINE void clear_sums(RowPair* sums) {
  const RowPair zeros = {0};
#pragma unroll
  for (uint i = 0; i < 4 * ROW_BLOCKS; ++i) sums[i] = zeros;
}

INLINE uint row_of_sums(Tile tile, uint n) {
  return tile.row + 32 * (first_row_block() + n / 8) + 8 * own_member() + n % 8;
}
INLINE uint column_of_sums(Tile tile, uint j) {
  return tile.column + 32 * (first_column_block() + j) + 4 * own_group();
}

// They are loaded before the tile's sums begin. Each work-item of a warp holds those of one row of a block.
typedef struct {
  float of_rows[ROW_BLOCKS];
  float biases[ROW_BLOCKS];
  float4 of_columns[COLUMN_BLOCKS];
} TileScales;

INLINE TileScales scales_of_tile(Product args, Tile tile, global const float* restrict extra,
                                 global const float* restrict maxima) {
  TileScales scales = {0};
  if (args.epilogue.action == kKeepRaw) return scales;
#pragma unroll
  for (uint i = 0; i < ROW_BLOCKS; ++i) {
    const uint row = min(tile.row + 32 * (first_row_block() + i) + (uint)get_local_id(0) % 32, args.rows - 1);
    scales.of_rows[i] = maxima[row_maximum_at(args.scales, row, WEIGHT_GRADIENT)];
    if (FORWARD && args.epilogue.action == kBiasAndRelu) scales.biases[i] = extra[args.epilogue.bias + row];
  }
#pragma unroll
  for (uint j = 0; j < COLUMN_BLOCKS; ++j)
    scales.of_columns[j] = column_maxima_at(args.scales, maxima, min(column_of_sums(tile, j), args.columns - 4));
  return scales;
}

INLINE void store_warp_sums(Product args, uint action, float slope, Tile tile, const RowPair* sums, TileScales scales,
                            global const float* restrict extra, Batch APART c, float2* poison) {
  uint signs[ITEM_ROWS / 4][COLUMN_BLOCKS];
#pragma unroll
  for (uint n = 0; n < ITEM_ROWS / 4 * COLUMN_BLOCKS; ++n) {
    const uint row = min(row_of_sums(tile, n / COLUMN_BLOCKS * 4), args.rows - 1);
    const uint column = min(column_of_sums(tile, n % COLUMN_BLOCKS), args.columns - 4);
    if (action == kReluBackward)
      signs[n / COLUMN_BLOCKS][n % COLUMN_BLOCKS] = ((global const uint*)extra)[(row / 4 * args.columns + column) / 4];
  }
  Batch first = c + (tile.c_offset + row_of_sums(tile, 0) * args.columns + column_of_sums(tile, 0));
  int rows_inside[COLUMN_BLOCKS];
#pragma unroll
  for (uint j = 0; j < COLUMN_BLOCKS; ++j)
    rows_inside[j] = column_of_sums(tile, j) < args.columns ? args.rows - row_of_sums(tile, 0) : 0;
#pragma unroll
  for (uint n = 0; n < ITEM_ROWS; ++n) {
    // The branch also keeps the assembler from beginning all blocks at once, for which it has no registers.
    if (n % 8 == 0 && n != 0 && tile.row + 32 * (first_row_block() + n / 8) >= args.rows) return;
    const uint lane = 8 * own_member() + n % 8;
    const float of_row = action == kKeepRaw ? 0 : value_of_lane(SCALE_OF(scales.of_rows[n / 8]), lane);
    const float bias = FORWARD && action != kKeepRaw ? value_of_lane(scales.biases[n / 8], lane) : 0;
#pragma unroll
    for (uint j = 0; j < COLUMN_BLOCKS; ++j) {
      const uint8 pair = sums[n / 8 * 4 + n % 4].of_block[j];
      const uint4 whole = n % 8 < 4 ? pair.even : pair.odd;
      float4 value = as_float4(whole);
      if (action != kKeepRaw) {
        value = dequantized(from_signed(whole), of_row, SCALE_OF(scales.of_columns[j]), bias);
        *poison = poisoned_by(value, *poison);
        if (action == kReluBackward) {
          value = sloped_by_signs(value, (uint4)(signs[n / 4][j]) >> (uint4)(0, 8, 16, 24), n, slope);
        } else if (slope != 1) {
          value = sloped(value, value, slope);
        }
      }
      store_if((int)(n / 8 * 32 + n % 8) < rows_inside[j], value,
               first + (ulong)args.columns * (n / 8 * 32 + n % 8) + 32 * j);
    }
  }
}

// Each branch passes a constant action, so that the inlined store has no test of it.
INLINE void store_tile(Product args, Tile tile, const RowPair* sums, TileScales scales,
                       global const float* restrict extra, Batch APART c, global Status* status) {
  const Epilogue epilogue = args.epilogue;
  float2 poison = 0;
  if (!HALVES && epilogue.action == kKeepRaw) {
    store_warp_sums(args, kKeepRaw, 1, tile, sums, scales, extra, c, &poison);
  } else if (INPUT_GRADIENT && epilogue.action == kReluBackward) {
    store_warp_sums(args, kReluBackward, epilogue.slope, tile, sums, scales, extra, c, &poison);
  } else if (epilogue.slope == 1) {
    store_warp_sums(args, kRelu, 1, tile, sums, scales, extra, c, &poison);
  } else {
    store_warp_sums(args, kRelu, epilogue.slope, tile, sums, scales, extra, c, &poison);
  }
  flag_if_not_finite(magnitude_bits(poison.xyxy), status);
}

// The biases' gradient is the sum of each column of B. A work-item adds the bytes that it holds of four columns.
INLINE bool sums_biases(Product args, Tile tile) { return WEIGHT_GRADIENT && args.bias_rows != 0 && tile.row == 0; }

INLINE uint4 with_column_sums(uint8 operands, uint4 sums) {
  return (uint4)(add_bytes(operands.s0, add_bytes(operands.s2, sums.x)),
                 add_bytes(operands.s1, add_bytes(operands.s3, sums.y)),
                 add_bytes(operands.s4, add_bytes(operands.s6, sums.z)),
                 add_bytes(operands.s5, add_bytes(operands.s7, sums.w)));
}

INLINE void store_biases(Product args, Tile tile, uint j, uint4 own, global const float* restrict maxima, Batch APART c,
                         global Status* status) {
  const uint4 totals =
      (uint4)(total_of_group(own.x), total_of_group(own.y), total_of_group(own.z), total_of_group(own.w));
  const uint column = column_of_sums(tile, j);
  const bool stores = column < args.columns && first_row_block() == 0 && own_member() == 0;
  Word largest = splat_word(0);
  store_entries(as_float4(totals), args, tile, args.rows, column, stores, /*extra=*/maxima, maxima, c, &largest);
  flag_if_not_finite(largest, status);
}
