// An integer product on NVIDIA's tensor cores. A work-group is one team, and does one tile. While it multiplies one of
// its three stages, the copies of the other two are in flight.
//
// Requires  A warp has two blocks of B, and one or two of A. The blocks are written out, because NVIDIA's compiler
//           would leave a loop over them rolled, with the fragments in memory.

// Two words of each of the lines 4g + j of a block of A.
INLINE uint8 load_rows(uint stage, uint block, uint part) {
  const uint slot = 32 * (first_row_block() + block) + own_item() % 32 / 16 * 8 + own_item() % 8;
  const uint first = stage + place_along_k(slot, 2 * part + own_item() / 8 % 2);
  return (uint8)(load_fragments(first), load_fragments(first + 16 * LINE_BYTES));
}

// What a work-item holds of the words 8 * part to 8 * part + 7 of a stage, by block.
typedef struct {
  uint8 rows[2];
  uint8 columns[2];
} Fragments;

INLINE Fragments fragments_of(uint stage, uint part, uint zero) {
  Fragments fragments;
  fragments.columns[0] = as_operands(load_columns(stage, 0, part), B_ALONG_K ? 0 : zero);
  fragments.columns[1] = as_operands(load_columns(stage, 1, part), B_ALONG_K ? 0 : zero);
  fragments.rows[0] = load_rows(stage, 0, part);
  if (ROW_BLOCKS == 2) fragments.rows[1] = load_rows(stage, 1, part);
  return fragments;
}

INLINE RowPair add_to_rows(Fragments fragments, uint2 row, RowPair pair) {
#pragma unroll
  for (uint j = 0; j < COLUMN_BLOCKS; ++j) {
    pair.of_block[j] = (uint8)(add_matrix_product(fragments.columns[j].lo, row, pair.of_block[j].lo),
                               add_matrix_product(fragments.columns[j].hi, row, pair.of_block[j].hi));
  }
  return pair;
}

INLINE void multiply(Fragments fragments, RowPair* sums) {
#pragma unroll
  for (uint i = 0; i < ROW_BLOCKS; ++i) {
    sums[4 * i] = add_to_rows(fragments, fragments.rows[i].s01, sums[4 * i]);
    sums[4 * i + 1] = add_to_rows(fragments, fragments.rows[i].s23, sums[4 * i + 1]);
    sums[4 * i + 2] = add_to_rows(fragments, fragments.rows[i].s45, sums[4 * i + 2]);
    sums[4 * i + 3] = add_to_rows(fragments, fragments.rows[i].s67, sums[4 * i + 3]);
  }
}

// Gives 1, or 0 if the sum has ended.
INLINE uint prefetch_stage(Product args, Copier* next, global const float* a, global const float* b, uint stage) {
  const bool has_work = next->k < next->tile.end;
  if (has_work) {
    copy_a(args, next, a, stage);
    copy_b(args, next, b, stage);
    move_on(args, next);
  }
  end_batch_of_copies();
  return has_work ? 1 : 0;
}

kernel __attribute__((reqd_work_group_size(TEAM, 1, 1))) void product(
    Launch launch, Product args, global Status* status, global const float* restrict a, global const float* restrict b,
    global const float* restrict extra, global const float* restrict maxima, Batch APART c) {
  local uint4 memory[STAGES * STAGE_BYTES / 16] __attribute__((aligned(128)));  // so that no copy straddles two lines
  const uint stages = local_address(memory);
  const Tile tile = tile_at(launch.first + get_group_id(0), args, args.rows, TILE_ROWS, TILE_COLUMNS);
  Copier next;
  begin_tile(args, tile, &next);
  uint in_flight = 0;
#pragma unroll 1
  for (uint stage = 0; stage < STAGES - 1; ++stage)
    in_flight += prefetch_stage(args, &next, a, b, stages + stage * STAGE_BYTES);
  const TileScales scales = scales_of_tile(args, tile, extra, maxima);
  RowPair sums[4 * ROW_BLOCKS];
  clear_sums(sums);
  uint8 biases = 0;
#pragma unroll 1
  for (uint stage = 0, spare = STAGES - 1; in_flight != 0; --in_flight) {
    wait_for_all_but_newest_batch();
    barrier(CLK_LOCAL_MEM_FENCE);
    const Fragments first = fragments_of(stages + stage * STAGE_BYTES, 0, launch.end >> 31);
    const Fragments second = fragments_of(stages + stage * STAGE_BYTES, 1, launch.end >> 31);
    multiply(first, sums);
    in_flight += prefetch_stage(args, &next, a, b, stages + spare * STAGE_BYTES);
    multiply(second, sums);
    if (sums_biases(args, tile)) {
      biases.lo = with_column_sums(second.columns[0], with_column_sums(first.columns[0], biases.lo));
      biases.hi = with_column_sums(second.columns[1], with_column_sums(first.columns[1], biases.hi));
    }
    spare = stage;
    stage = stage == STAGES - 1 ? 0 : stage + 1;
  }
  store_tile(args, tile, sums, scales, extra, c, status);
  if (!sums_biases(args, tile)) return;
  store_biases(args, tile, 0, biases.lo, maxima, c, status);
  store_biases(args, tile, 1, biases.hi, maxima, c, status);
}
