// The pipeline that copies the operands of product_mma.cl into local memory. A stage is STAGE_DEPTH words of k, of a
// tile's A and B. While the warps multiply one stage, the copies of the next are in flight.
//
// Defines  TILE_ROWS, TILE_COLUMNS. ITEM_ROWS, ITEM_COLUMNS (8): the sums of a work-item. STAGES. LANES is 4.
// Blocks   A line is a row of A or a column of B. A warp takes blocks of 32 lines: two of B, and one or two of A.
//          Its group g holds the lines 4g to 4g + 3 of a block, so that four neighbouring sums end in one work-item.
#define ROW_BLOCKS (ITEM_ROWS / 8)
#define COLUMN_BLOCKS 2
#define WARPS_ACROSS (TILE_COLUMNS / 32 / COLUMN_BLOCKS)
#define ITEMS (TILE_ROWS / ITEM_ROWS * (TILE_COLUMNS / ITEM_COLUMNS))
#define STAGE_DEPTH 16
#define STAGE_QUADS (4 * (TILE_ROWS + TILE_COLUMNS))
#define COPIES(width) (4 * (width) / ITEMS)

static inline uint own_group(void) { return get_local_id(0) % 32 / 4; }
static inline uint own_member(void) { return get_local_id(0) % 4; }
static inline uint first_row_block(void) { return get_local_id(0) / 32 / WARPS_ACROSS * ROW_BLOCKS; }
static inline uint first_column_block(void) { return get_local_id(0) / 32 % WARPS_ACROSS * COLUMN_BLOCKS; }

// Where a quad lies in a stage. Both layouts swizzle the quads, so that a warp's reads have no bank conflict.
// An operand that is contiguous in k has a slot of four quads for each line: line 4g + j of a block has slot 8j + g.
static inline uint place_along_k(uint slot, uint quad) { return 4 * slot + (quad ^ slot / 2 % 4); }
// The other operands have a quad for each word of k and each four lines.
static inline uint place_across_k(uint word, uint quad, uint width) {
  return word * (width / 4) + (quad ^ word % 4 * 2);
}

static inline int index_of(Product args, Tile tile, bool is_a, uint line, uint k) {
  const bool exists = (k < tile.end) & (is_a ? tile.row + line < args.rows : tile.column + line < args.columns);
  const int index = is_a ? a_index(args, tile.row + line, k) : b_index(args, k, tile.column + line);
  return exists ? index : NOWHERE;
}

// The global indexes of the quads that a work-item copies next. If the operand is contiguous along k, each quad is of
// another line. If not, they are of consecutive k in one segment, so the first index gives them all.
#define MOST_COPIES 4
typedef struct {
  int index[MOST_COPIES];
} Source;

static inline bool lies_along_k(bool is_a) { return is_a ? !FORWARD : WEIGHT_GRADIENT; }
static inline uint width_of(bool is_a) { return is_a ? TILE_ROWS : TILE_COLUMNS; }
static inline uint first_word(uint width) { return get_local_id(0) / (width / 4) * COPIES(width); }

static inline Source source_at(Product args, Tile tile, bool is_a, uint k) {
  const uint width = width_of(is_a);
  Source source;
#pragma unroll
  for (uint i = 0; i < MOST_COPIES; ++i) {
    const uint slot = (get_local_id(0) + i * ITEMS) / 4;
    source.index[i] =
        lies_along_k(is_a)
            ? index_of(args, tile, is_a, slot / 32 * 32 + slot % 8 * 4 + slot % 32 / 8, k + 4 * own_member())
            : index_of(args, tile, is_a, get_local_id(0) % (width / 4) * 4, k + first_word(width));
  }
  return source;
}

// Starts a work-item's copies for one stage. Gives the next stage's source, which holds within the same segment.
static inline Source copy_operand(Source source, bool is_a, uint stride, global const float* values,
                                  local uint4* stage) {
  const uint width = width_of(is_a);
  const uint item = get_local_id(0);
#pragma unroll
  for (uint i = 0; i < MOST_COPIES; ++i) {
    if (i >= COPIES(width)) continue;
    if (lies_along_k(is_a)) {
      start_copy(stage + i * ITEMS + place_along_k(item / 4, own_member()), values, source.index[i]);
    } else {
      start_copy(stage + place_across_k(first_word(width) + i, item % (width / 4), width), values,
                 source.index[0] + i * stride);
    }
  }
#pragma unroll
  for (uint i = 0; i < MOST_COPIES; ++i) source.index[i] += STAGE_DEPTH * stride;
  return source;
}

typedef struct {
  uint k;
  uint segment_end;  // the sources hold for stages that end before it
  uint stages;       // that have been prefetched, and not yet multiplied
  Source a;
  Source b;
} Progress;

// Computes the sources anew at the start of a segment. Past the end of the sum they give zeros.
static inline void find_sources(Product args, Tile tile, Progress* at) {
  if (at->k + STAGE_DEPTH <= at->segment_end) return;
  at->k = past_padding(args, tile, TILE_COLUMNS, at->k);
  at->segment_end = min(segment_end(args, at->k), tile.end);
  at->a = source_at(args, tile, true, at->k);
  at->b = source_at(args, tile, false, at->k);
}

static inline void prefetch_stage(Product args, Tile tile, Progress* at, global const float* a, global const float* b,
                                  local uint4* stage) {
  at->a = copy_operand(at->a, true, a_stride(args), a, stage);
  at->b = copy_operand(at->b, false, b_stride(args), b, stage + 4 * TILE_ROWS);
  end_batch_of_copies();
  at->stages += at->k < tile.end ? 1 : 0;
  at->k += STAGE_DEPTH;
}
