// An integer product by wgmma. Each compute unit runs one work-group, and those take the launch's tiles in turn.
//
// Teams     One team only copies A into a ring of stages, and one B. The other two multiply every second tile each, so
//           one of them stores its sums while the other has the tensor cores.
// Halves    A stage is multiplied in two halves, each of two fragments of B: two blocks, or else two parts of one.
//           Reads of local memory wait behind the products before them, so each half is read a whole half ahead.
// Requires  A warp has all of the tile's rows.

// After the stages lie the gates, each with a word that its arrivals hand over.
INLINE uint stage_at(uint step) { return launch_local_memory() + step % STAGES * STAGE_BYTES; }
INLINE uint gate_at(uint number) { return launch_local_memory() + STAGES * STAGE_BYTES + 16 * number; }
INLINE uint word_of(uint gate) { return gate + 8; }
INLINE uint filled_gate(uint step) { return gate_at(step % STAGES); }  // its word: whether the stage ends its tile
INLINE uint emptied_gate(uint step) { return gate_at(STAGES + step % STAGES); }
INLINE uint turn_gate(uint turn) { return gate_at(2 * STAGES + turn % 2); }  // its word: the turn's first step
INLINE bool leads_warp(void) { return own_item() % 32 == 0; }

INLINE void copy_tiles(Launch launch, Product args, bool is_a, global const float* operand) {
  uint step = 0;
#pragma unroll 1
  for (uint number = launch.first + get_group_id(0); number < launch.end; number += launched_groups()) {
    Copier next;
    begin_tile(args, tile_at(number, args, args.rows, TILE_ROWS, TILE_COLUMNS), &next);
#pragma unroll 1
    for (bool is_last = false; !is_last; ++step) {
      wait_for_round(emptied_gate(step), step / STAGES - 1);
      if (is_a) copy_a(args, &next, operand, stage_at(step));
      if (!is_a) copy_b(args, &next, operand, stage_at(step));
      arrive_after_copies(filled_gate(step));
      move_on(args, &next);
      is_last = next.k >= next.tile.end;
      if (is_a == WEIGHT_GRADIENT || own_item() != 0) continue;  // the image's team has more to do
      store_word_at(word_of(filled_gate(step)), is_last);
      arrive_at(filled_gate(step));
    }
  }
  wait_for_all_copies();
}

INLINE uint block_of(uint fragment) { return COLUMN_BLOCKS == 2 ? fragment : 0; }
INLINE uint part_of_half(uint half_stage, uint fragment) {
  return COLUMN_BLOCKS == 2 ? half_stage : 2 * half_stage + fragment;
}

INLINE uint16 load_half(uint step, uint half_stage) {
  return (uint16)(load_columns(stage_at(step), block_of(0), part_of_half(half_stage, 0)),
                  load_columns(stage_at(step), block_of(1), part_of_half(half_stage, 1)));
}

// For 64 rows of one block of columns.
INLINE void start_block(uint8 operands, uint rows_in_quads, uint block, RowPair* sums) {
  uint4 low[8], high[8];
#pragma unroll
  for (uint i = 0; i < 8; ++i) {
    low[i] = sums[i].of_block[block].lo;
    high[i] = sums[i].of_block[block].hi;
  }
  start_products(operands.lo, rows_in_quads, LINE_QUADS, low);
  start_products(operands.hi, rows_in_quads, LINE_QUADS, high);
#pragma unroll
  for (uint i = 0; i < 8; ++i) sums[i].of_block[block] = (uint8)(low[i], high[i]);
}

INLINE void start_fragment(uint8 operands, uint step, uint half_stage, uint fragment, RowPair* sums) {
  const uint rows = (stage_at(step) >> 4 & 0x3FFF) + 2 * part_of_half(half_stage, fragment);
  start_block(operands, rows, block_of(fragment), sums);
  if (ROW_BLOCKS == 4) start_block(operands, rows + 64 * LINE_QUADS, block_of(fragment), sums + 4 * ROW_BLOCKS - 8);
}

INLINE void start_half(uint16 operands, uint step, uint half_stage, RowPair* sums) {
  begin_products();
  start_fragment(operands.lo, step, half_stage, 0, sums);
  start_fragment(operands.hi, step, half_stage, 1, sums);
  end_batch_of_products();
}

// It waits until the products that read the operands' registers have ended.
INLINE uint16 operands_of(uint16 loaded, uint zero, bool adds_biases, uint8* biases) {
  WAIT_FOR_ALL_PRODUCTS_BUT(1);
  if (adds_biases) *biases = (uint8)(with_column_sums(loaded.lo, biases->lo), with_column_sums(loaded.hi, biases->hi));
  return (uint16)(held(as_operands(pinned(loaded.lo), zero), zero), held(as_operands(pinned(loaded.hi), zero), zero));
}

// Waits for the stage, and loads its first half.
INLINE uint16 open_stage(uint step) {
  wait_for_round(filled_gate(step), step / STAGES);
  acquire_copies();
  return load_half(step, 0);
}

INLINE void pin_sums(RowPair* sums) {
#pragma unroll
  for (uint i = 0; i < 4 * ROW_BLOCKS * COLUMN_BLOCKS; ++i)
    sums[i / COLUMN_BLOCKS].of_block[i % COLUMN_BLOCKS] = pinned(sums[i / COLUMN_BLOCKS].of_block[i % COLUMN_BLOCKS]);
}

// A turn is one of the work-group's tiles.
INLINE void multiply_tile(uint turn, uint zero, bool adds_biases, RowPair* sums, uint8* biases) {
  clear_sums(sums);
  pin_sums(sums);
  if (turn != 0) wait_for_round(turn_gate(turn), (turn - 1) / 2);
  const uint first = turn != 0 ? load_word_at(word_of(turn_gate(turn))) : 0;
  uint step = first;
  uint16 loaded = open_stage(step);
#pragma unroll 1
  for (bool is_last = false; !is_last; ++step) {
    const uint16 lower = operands_of(loaded, zero, adds_biases, biases);
    loaded = load_half(step, 1);
    const uint ends_tile = load_word_at(word_of(filled_gate(step)));
    start_half(lower, step, 0, sums);
    const uint16 upper = operands_of(loaded, zero, adds_biases, biases);
    if (step != first && leads_warp()) arrive_at(emptied_gate(step - 1));
    is_last = ends_tile != 0;
    if (!is_last) loaded = open_stage(step + 1);
    start_half(upper, step, 1, sums);
  }
  if (leads_warp()) {
    store_word_at(word_of(turn_gate(turn + 1)), step);
    arrive_at(turn_gate(turn + 1));
  }
  WAIT_FOR_ALL_PRODUCTS_BUT(0);
  pin_sums(sums);
  if (leads_warp()) arrive_at(emptied_gate(step - 1));
}

kernel __attribute__((reqd_work_group_size(4 * TEAM, 1, 1))) void product(
    Launch launch, Product args, global Status* status, global const float* restrict a, global const float* restrict b,
    global const float* restrict extra, global const float* restrict maxima, Batch APART c) {
  const uint item = get_local_id(0);
  if (item < 2 * STAGES + 2) make_gate(gate_at(item), item < STAGES ? 2 * TEAM + 1 : TEAM / 32);
  barrier(CLK_LOCAL_MEM_FENCE);
  const uint team = as_uint(value_of_lane(as_float(item / TEAM), 0));  // so the compiler knows that a warp agrees
  if (team == 2) {
    KEEP_REGISTERS(WEIGHT_GRADIENT ? 64 : 48);
    copy_tiles(launch, args, /*is_a=*/true, a);
    return;
  }
  if (team == 3) {
    KEEP_REGISTERS(WEIGHT_GRADIENT ? 48 : 64);
    copy_tiles(launch, args, /*is_a=*/false, b);
    return;
  }
  TAKE_REGISTERS(200);
#pragma unroll 1
  for (uint turn = team;; turn += 2) {
    const uint number = launch.first + get_group_id(0) + turn * launched_groups();
    if (number >= launch.end) return;
    const Tile tile = tile_at(number, args, args.rows, TILE_ROWS, TILE_COLUMNS);
    TileScales scales;  // a weight gradient has no registers for them meanwhile, and its sums are long
    if (!WEIGHT_GRADIENT) scales = scales_of_tile(args, tile, extra, maxima);
    RowPair sums[4 * ROW_BLOCKS];
    uint8 biases = 0;
    multiply_tile(turn, launch.end >> 31, sums_biases(args, tile), sums, &biases);
    if (WEIGHT_GRADIENT) scales = scales_of_tile(args, tile, extra, maxima);
    store_tile(args, tile, sums, scales, extra, c, status);
    if (!sums_biases(args, tile)) continue;
    store_biases(args, tile, 0, COLUMN_BLOCKS == 2 ? biases.lo : biases.lo + biases.hi, maxima, c, status);
    if (COLUMN_BLOCKS == 2) store_biases(args, tile, 1, biases.hi, maxima, c, status);
  }
}
