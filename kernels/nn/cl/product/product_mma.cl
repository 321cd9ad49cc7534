// An integer product on NVIDIA's tensor cores, from the stages of mma_stages.cl.

// The lines 4g + j of a block of A, for j from 0 to 3, in the words 8 * part to 8 * part + 7: two words for each line.
static inline uint8 load_rows(local const uint4* stage, uint block, uint part) {
#if FORWARD
  const uint4 low = stage[place_across_k(8 * part + own_member(), 8 * block + own_group(), TILE_ROWS)];
  const uint4 high = stage[place_across_k(8 * part + own_member() + 4, 8 * block + own_group(), TILE_ROWS)];
  return (uint8)(low.x, high.x, low.y, high.y, low.z, high.z, low.w, high.w);
#else
  const uint slot = 32 * block + get_local_id(0) % 32 / 16 * 8 + get_local_id(0) % 8;
  local const uint4* first = stage + place_along_k(slot, 2 * part + get_local_id(0) / 8 % 2);
  return (uint8)(load_fragments(first), load_fragments(first + 4 * 16));
#endif
}

// Likewise of B: four words for each pair of lines.
static inline uint8 load_columns(local const uint4* stage, uint block, uint part) {
#if WEIGHT_GRADIENT
  local const uint4* first =
      stage + place_along_k(32 * block + get_local_id(0) % 16, 2 * part + get_local_id(0) / 16 % 2);
  return (uint8)(load_fragments(first), load_fragments(first + 4 * 16));
#else
  const uint4 low = stage[place_across_k(8 * part + own_member(), 8 * block + own_group(), TILE_COLUMNS)];
  const uint4 high = stage[place_across_k(8 * part + own_member() + 4, 8 * block + own_group(), TILE_COLUMNS)];
  return (uint8)(low.x, low.y, high.x, high.y, low.z, low.w, high.z, high.w);
#endif
}

// What a work-item holds of the words 8 * part to 8 * part + 7 of a stage.
typedef struct {
  uint8 rows[2];  // by block
  uint8 columns[COLUMN_BLOCKS];
} Fragments;

// mma wants its operands in neighbouring registers. NVIDIA's compiler would repeat that move for every use, so we add a
// zero that it cannot see, which makes it keep the moved words. The blocks are written out, because it would leave a
// loop over them rolled, with the fragments in memory.
static inline Fragments fragments_of(local const uint4* stage, uint part, uint zero) {
  const uint8 of_columns = lies_along_k(false) ? 0 : zero;
  const uint8 of_rows = lies_along_k(true) ? 0 : zero;
  Fragments fragments;
  fragments.columns[0] = load_columns(stage + 4 * TILE_ROWS, first_column_block(), part) + of_columns;
  fragments.columns[1] = load_columns(stage + 4 * TILE_ROWS, first_column_block() + 1, part) + of_columns;
  fragments.rows[0] = load_rows(stage, first_row_block(), part) + of_rows;
  if (ROW_BLOCKS == 2) fragments.rows[1] = load_rows(stage, first_row_block() + 1, part) + of_rows;
  return fragments;
}

// In each block of columns, four sums of two rows that lie four apart. The even ones are of the upper row.
typedef struct {
  uint8 of_block[COLUMN_BLOCKS];
} RowPair;

static inline RowPair add_to_rows(Fragments fragments, uint2 row, RowPair pair) {
#pragma unroll
  for (uint j = 0; j < COLUMN_BLOCKS; ++j) {
    pair.of_block[j] = (uint8)(add_matrix_product(fragments.columns[j].lo, row, pair.of_block[j].lo),
                               add_matrix_product(fragments.columns[j].hi, row, pair.of_block[j].hi));
  }
  return pair;
}

static inline void multiply(Fragments fragments, RowPair* sums) {
#pragma unroll
  for (uint i = 0; i < ROW_BLOCKS; ++i) {
    sums[4 * i] = add_to_rows(fragments, fragments.rows[i].s01, sums[4 * i]);
    sums[4 * i + 1] = add_to_rows(fragments, fragments.rows[i].s23, sums[4 * i + 1]);
    sums[4 * i + 2] = add_to_rows(fragments, fragments.rows[i].s45, sums[4 * i + 2]);
    sums[4 * i + 3] = add_to_rows(fragments, fragments.rows[i].s67, sums[4 * i + 3]);
  }
}

static inline uint row_of_sums(Tile tile, uint n) {
  return tile.row + 32 * (first_row_block() + n / 8) + 8 * own_member() + n % 8;
}
static inline uint column_of_sums(Tile tile, uint j) {
  return tile.column + 32 * (first_column_block() + j) + 4 * own_group();
}

// Does what store_entries() does, but makes all of its loads first, and each only once. Sums outside C are 0, and
// borrow the scales of its last row and column.
__attribute__((always_inline)) static inline void store_warp_sums(Product args, Epilogue epilogue, Tile tile,
                                                                  const RowPair* sums,
                                                                  global const float* restrict extra,
                                                                  global const float* restrict maxima, Batch APART c,
                                                                  Word* largest) {
  float row_scales[ITEM_ROWS];
  float biases[ITEM_ROWS];
  float4 column_scales[COLUMN_BLOCKS];
  uint signs[ITEM_ROWS / 4][COLUMN_BLOCKS];
#pragma unroll
  for (uint n = 0; n < ITEM_ROWS; ++n) {
    const uint row = min(row_of_sums(tile, n), args.rows - 1);
    row_scales[n] = row_scale(args.scales, maxima, row, WEIGHT_GRADIENT);
    biases[n] = FORWARD && epilogue.action == kBiasAndRelu ? extra[epilogue.bias + row] : 0;
#pragma unroll
    for (uint j = 0; j < COLUMN_BLOCKS; ++j) {
      const uint column = min(column_of_sums(tile, j), args.columns - 4);
      if (n == 0) column_scales[j] = column_scale(args.scales, maxima, column);
      if (n % 4 == 0 && epilogue.action == kReluBackward)
        signs[n / 4][j] = ((global const uint*)extra)[(row / 4 * args.columns + column) / 4];
    }
  }
#pragma unroll
  for (uint n = 0; n < ITEM_ROWS; ++n) {
#pragma unroll
    for (uint j = 0; j < COLUMN_BLOCKS; ++j) {
      const uint8 pair = sums[n / 8 * 4 + n % 4].of_block[j];
      const uint4 whole = n % 8 < 4 ? pair.even : pair.odd;
      float4 value = as_float4(whole);
      if (epilogue.action != kKeepRaw) {
        value = dequantized(from_signed(whole), row_scales[n], column_scales[j], biases[n], largest);
        if (epilogue.action == kReluBackward) {
          value = sloped_by_signs(value, (uint4)(signs[n / 4][j]) >> (uint4)(0, 8, 16, 24), n, epilogue.slope);
        } else if (epilogue.slope != 1) {
          value = sloped(value, value, epilogue.slope);
        }
      }
      const uint row = row_of_sums(tile, n);
      const uint column = column_of_sums(tile, j);
      if ((row < args.rows) & (column < args.columns))
        store_batch(value, c, tile.c_offset + row * args.columns + column);
    }
  }
}

kernel __attribute__((reqd_work_group_size(ITEMS, 1, 1))) void product(
    Launch launch, Product args, global Status* status, global const float* restrict a, global const float* restrict b,
    global const float* restrict extra, global const float* restrict maxima, Batch APART c) {
  local uint4 stages[STAGES][STAGE_QUADS] __attribute__((aligned(128)));  // so that no copy straddles two lines
  const Tile tile = tile_at(launch.first + get_group_id(0), args, args.rows, TILE_ROWS, TILE_COLUMNS);
  const bool sums_bias = WEIGHT_GRADIENT && args.bias_rows != 0 && tile.row == 0;
  RowPair sums[4 * ROW_BLOCKS];
  RowPair bias_sums = {0};
#pragma unroll
  for (uint i = 0; i < 4 * ROW_BLOCKS; ++i) sums[i] = bias_sums;
  Progress at = {tile.begin};
#pragma unroll
  for (uint stage = 0; stage < STAGES - 1; ++stage) {
    find_sources(args, tile, &at);
    prefetch_stage(args, tile, &at, a + args.a_offset, b + args.b_offset, stages[stage]);
  }
#pragma unroll 1
  for (uint stage = 0, spare = STAGES - 1; at.stages != 0; --at.stages) {
    find_sources(args, tile, &at);
    wait_for_all_but_newest_batches();
    barrier(CLK_LOCAL_MEM_FENCE);
    prefetch_stage(args, tile, &at, a + args.a_offset, b + args.b_offset, stages[spare]);
    const Fragments first = fragments_of(stages[stage], 0, launch.end >> 31);
    const Fragments second = fragments_of(stages[stage], 1, launch.end >> 31);
    multiply(first, sums);
    multiply(second, sums);
    const uint2 ones = as_uint(ONE);
    if (sums_bias) bias_sums = add_to_rows(second, ones, add_to_rows(first, ones, bias_sums));
    spare = stage;
    stage = stage == STAGES - 1 ? 0 : stage + 1;
  }

  // Each branch passes a constant action, so that the inlined store has no test of it.
  Word largest = splat_word(0);
  const Epilogue epilogue = args.epilogue;
  if (epilogue.action == kKeepRaw) {
    store_warp_sums(args, (Epilogue){kKeepRaw}, tile, sums, extra, maxima, c, &largest);
  } else if (INPUT_GRADIENT && epilogue.action == kReluBackward) {
    store_warp_sums(args, (Epilogue){kReluBackward, 0, epilogue.slope}, tile, sums, extra, maxima, c, &largest);
  } else {
    const uint action = epilogue.action == kBiasAndRelu ? kBiasAndRelu : kRelu;
    if (epilogue.slope == 1) {
      store_warp_sums(args, (Epilogue){action, epilogue.bias, 1}, tile, sums, extra, maxima, c, &largest);
    } else {
      store_warp_sums(args, (Epilogue){action, epilogue.bias, epilogue.slope}, tile, sums, extra, maxima, c, &largest);
    }
  }
  if (sums_bias && first_row_block() == 0 && own_member() == 0) {
#pragma unroll
    for (uint j = 0; j < COLUMN_BLOCKS; ++j) {
      const uint column = column_of_sums(tile, j);
      store_entries(as_float4(bias_sums.of_block[j].even), args, tile, args.rows, column, column < args.columns, extra,
                    maxima, c, &largest);
    }
  }
  flag_if_not_finite(largest, status);
}
