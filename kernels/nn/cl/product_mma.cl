// An integer product on NVIDIA's tensor cores. While the warps multiply one stage of A and B in local memory, the next
// stages are on their way there.
//
// Defines  TILE_ROWS, TILE_COLUMNS. ITEM_ROWS, ITEM_COLUMNS: the sums of a work-item. STAGES. LANES is 4.
// Blocks   A line is a row of A or a column of B, and a warp takes them in blocks of 32. Group g holds the lines 4g to
//          4g + 3 of a block, so that four neighbouring sums end in one work-item.
#define ROW_BLOCKS (ITEM_ROWS / 8)
#define COLUMN_BLOCKS (ITEM_COLUMNS / 4)
#define WARPS_ACROSS (TILE_COLUMNS / 32 / COLUMN_BLOCKS)
#define ITEMS (TILE_ROWS / ITEM_ROWS * (TILE_COLUMNS / ITEM_COLUMNS))
#define STAGE_DEPTH 16
#define STAGE_QUADS (4 * (TILE_ROWS + TILE_COLUMNS))
#define COPIES(width) (4 * (width) / ITEMS)

static inline uint own_group(void) { return get_local_id(0) % 32 / 4; }
static inline uint own_turn(void) { return get_local_id(0) % 4; }
static inline uint first_row_block(void) { return get_local_id(0) / 32 / WARPS_ACROSS * ROW_BLOCKS; }
static inline uint first_column_block(void) { return get_local_id(0) / 32 % WARPS_ACROSS * COLUMN_BLOCKS; }

// Where a quad lies in a stage. Both layouts turn the quads so that a warp's reads meet in no bank.
// An operand that lies along k has a slot of four quads for each line: line 4g + j of a block has the slot 8j + g.
static inline uint place_along_k(uint slot, uint quad) { return 4 * slot + (quad ^ slot / 2 % 4); }
// The others have a quad for each word and four lines.
static inline uint place_across_k(uint word, uint quad, uint width) {
  return word * (width / 4) + (quad ^ word % 4 * 2);
}

static inline int index_of(Product job, Tile tile, bool is_a, uint line, uint k) {
  const bool exists = (k < tile.end) & (is_a ? tile.row + line < job.rows : tile.column + line < job.columns);
  const int index = is_a ? a_index(job, tile.row + line, k) : b_index(job, k, tile.column + line);
  return exists ? index : NOWHERE;
}

static inline void copy_along_k(Product job, Tile tile, bool is_a, uint k, global const float* values,
                                local uint4* stage) {
  const uint slot = get_local_id(0) / 4;
  const uint line = slot / 32 * 32 + slot % 8 * 4 + slot % 32 / 8;
#pragma unroll
  for (uint i = 0; i < COPIES(is_a ? TILE_ROWS : TILE_COLUMNS); ++i) {
    start_copy(stage + i * ITEMS + place_along_k(slot, own_turn()), values,
               index_of(job, tile, is_a, line + i * (ITEMS / 4), k + 4 * own_turn()));
  }
}

// A work-item's words lie within one run, since runs are multiples of four words.
static inline void copy_across_k(Product job, Tile tile, bool is_a, uint k, global const float* values,
                                 local uint4* stage) {
  const uint width = is_a ? TILE_ROWS : TILE_COLUMNS;
  const uint word = get_local_id(0) / (width / 4) * COPIES(width);
  const uint quad = get_local_id(0) % (width / 4);
  const int index = index_of(job, tile, is_a, 4 * quad, k + word);
#pragma unroll
  for (uint i = 0; i < COPIES(width); ++i)
    start_copy(stage + place_across_k(word + i, quad, width), values, index + i * (is_a ? a_step(job) : b_step(job)));
}

typedef struct {
  uint k;
  uint run_end;  // before it, no tap need be tested for padding
  uint stages;   // that have been asked for, and not yet multiplied
} Progress;

static inline void ask_for_stage(Product job, Tile tile, Progress* at, global const float* a, global const float* b,
                                 local uint4* stage) {
  if (!WEIGHT_GRADIENT && at->k >= at->run_end) {
    at->k = past_padding(job, tile, TILE_COLUMNS, at->k);
    at->run_end = run_end(job, at->k);
  }
  if (at->k < tile.end) {
#if FORWARD
    copy_across_k(job, tile, true, at->k, a, stage);
#else
    copy_along_k(job, tile, true, at->k, a, stage);
#endif
#if WEIGHT_GRADIENT
    copy_along_k(job, tile, false, at->k, b, stage + 4 * TILE_ROWS);
#else
    copy_across_k(job, tile, false, at->k, b, stage + 4 * TILE_ROWS);
#endif
    at->k += STAGE_DEPTH;
    ++at->stages;
  }
  end_batch_of_copies();
}

// The lines 4g + j of a block of A, for j from 0 to 3, in the words 8 * part to 8 * part + 7.
static inline void load_rows(local const uint4* stage, uint block, uint part, uint2* lines) {
#if FORWARD
  const uint4 low = stage[place_across_k(8 * part + own_turn(), 8 * block + own_group(), TILE_ROWS)];
  const uint4 high = stage[place_across_k(8 * part + own_turn() + 4, 8 * block + own_group(), TILE_ROWS)];
  const uint4 pairs[2] = {(uint4)(low.x, high.x, low.y, high.y), (uint4)(low.z, high.z, low.w, high.w)};
#else
  const uint slot = 32 * block + get_local_id(0) % 32 / 16 * 8 + get_local_id(0) % 8;
  local const uint4* first = stage + place_along_k(slot, 2 * part + get_local_id(0) / 8 % 2);
  const uint4 pairs[2] = {load_fragments(first), load_fragments(first + 4 * 16)};
#endif
#pragma unroll
  for (uint j = 0; j < 4; ++j) lines[j] = j % 2 == 0 ? pairs[j / 2].lo : pairs[j / 2].hi;
}

// Likewise of B, in two pairs of lines.
static inline void load_columns(local const uint4* stage, uint block, uint part, uint4* pairs) {
#if WEIGHT_GRADIENT
  local const uint4* first =
      stage + place_along_k(32 * block + get_local_id(0) % 16, 2 * part + get_local_id(0) / 16 % 2);
  pairs[0] = load_fragments(first);
  pairs[1] = load_fragments(first + 4 * 16);
#else
  const uint4 low = stage[place_across_k(8 * part + own_turn(), 8 * block + own_group(), TILE_COLUMNS)];
  const uint4 high = stage[place_across_k(8 * part + own_turn() + 4, 8 * block + own_group(), TILE_COLUMNS)];
  pairs[0] = (uint4)(low.lo, high.lo);
  pairs[1] = (uint4)(low.hi, high.hi);
#endif
}

typedef uint4 RowSums[2 * COLUMN_BLOCKS];

static inline void add_to_row(const uint4* columns, uint2 row, uint4* sums) {
#pragma unroll
  for (uint j = 0; j < 2 * COLUMN_BLOCKS; ++j) sums[j] = add_matrix_product(columns[j], row, sums[j]);
}

static inline void multiply_stage(local const uint4* stage, RowSums* sums, bool sums_bias, uint4* bias_sums) {
#pragma unroll
  for (uint part = 0; part < STAGE_DEPTH / 8; ++part) {
    uint4 columns[2 * COLUMN_BLOCKS];
    uint2 rows[4 * ROW_BLOCKS];
#pragma unroll
    for (uint j = 0; j < COLUMN_BLOCKS; ++j)
      load_columns(stage + 4 * TILE_ROWS, first_column_block() + j, part, columns + 2 * j);
#pragma unroll
    for (uint i = 0; i < ROW_BLOCKS; ++i) load_rows(stage, first_row_block() + i, part, rows + 4 * i);
#pragma unroll
    for (uint i = 0; i < 4 * ROW_BLOCKS; ++i) add_to_row(columns, rows[i], sums[i]);
    if (sums_bias) add_to_row(columns, (uint2)(as_uint(ONE)), bias_sums);
  }
}

// `odd` chooses between the two rows whose sums a work-item holds together.
static inline void finish_row(Product job, Tile tile, uint row, bool is_row, bool odd, const uint4* sums,
                              global const float* restrict extra, global const float* restrict maxima,
                              global float* restrict c, Word* largest) {
#pragma unroll
  for (uint j = 0; j < COLUMN_BLOCKS; ++j) {
    const uint column = tile.column + 32 * (first_column_block() + j) + 4 * own_group();
    const uint8 both = (uint8)(sums[2 * j], sums[2 * j + 1]);
    finish_entries(as_float4(odd ? both.odd : both.even), job, tile, row, column, is_row & (column < job.columns),
                   extra, maxima, c, largest);
  }
}

kernel __attribute__((reqd_work_group_size(ITEMS, 1, 1))) void product(
    Launch launch, Product job, global Status* status, global const float* restrict a, global const float* restrict b,
    global const float* restrict extra, global const float* restrict maxima, global float* restrict c) {
  local uint4 stages[STAGES][STAGE_QUADS];
  const Tile tile = tile_at(launch.first + get_group_id(0), job, job.rows, TILE_ROWS, TILE_COLUMNS);
  const bool sums_bias = WEIGHT_GRADIENT && job.bias_rows != 0 && tile.row == 0;
  RowSums sums[4 * ROW_BLOCKS] = {0};
  RowSums bias_sums = {0};
  Progress at = {tile.begin, 0, 0};
#pragma unroll
  for (uint stage = 0; stage < STAGES - 1; ++stage) ask_for_stage(job, tile, &at, a, b, stages[stage]);
#pragma unroll 1
  for (uint stage = 0, spare = STAGES - 1; at.stages != 0; --at.stages) {
    wait_for_all_but_newest_batches();
    barrier(CLK_LOCAL_MEM_FENCE);
    ask_for_stage(job, tile, &at, a, b, stages[spare]);
    multiply_stage(stages[stage], sums, sums_bias, bias_sums);
    spare = stage;
    stage = stage == STAGES - 1 ? 0 : stage + 1;
  }

  Word largest = splat_word(0);
#pragma unroll
  for (uint n = 0; n < ITEM_ROWS; ++n) {
    const uint row = tile.row + 32 * (first_row_block() + n / 8) + 8 * own_turn() + n % 8;
    finish_row(job, tile, row, row < job.rows, n % 8 >= 4, sums[n / 8 * 4 + n % 4], extra, maxima, c, &largest);
  }
  if (sums_bias)
    finish_row(job, tile, job.rows, first_row_block() == 0 && own_turn() == 0, false, bias_sums, extra, maxima, c,
               &largest);
  watch(largest, launch, status);
}
