// How the operands of a product on tensor cores get into local memory, and B out of it. A stage is STAGE_DEPTH words of
// k, of a tile's A and B. A team of 128 work-items copies it, and a team multiplies it.
//
// Defines  TILE_ROWS, TILE_COLUMNS. ITEM_ROWS, ITEM_COLUMNS: the sums of a work-item. STAGE_DEPTH: 16 or 32.
//          SLAB_DEPTH: the words of all stages. LANES is 4.
// Blocks   A line is a row of A or a column of B. A warp takes blocks of 32 lines. Its group g holds the lines 4g to
//          4g + 3 of a block, so that four neighbouring sums end in one work-item.
#define TEAM 128
#define ROW_BLOCKS (ITEM_ROWS / 8)
#define COLUMN_BLOCKS (ITEM_COLUMNS / 4)
#define WARPS_ACROSS (TILE_COLUMNS / 32 / COLUMN_BLOCKS)
#define STAGES (SLAB_DEPTH / STAGE_DEPTH)
#define LINE_QUADS (STAGE_DEPTH / 4)
#define LINE_BYTES (4 * STAGE_DEPTH)
#define STAGE_BYTES (LINE_BYTES * (TILE_ROWS + TILE_COLUMNS))
#define START_OF_B (LINE_BYTES * TILE_ROWS)
#define A_COPIES (LINE_QUADS * TILE_ROWS / TEAM)
#define B_COPIES (LINE_QUADS * TILE_COLUMNS / TEAM)

INLINE uint own_item(void) { return (uint)get_local_id(0) % TEAM; }
INLINE uint first_row_block(void) { return own_item() / 32 / WARPS_ACROSS * ROW_BLOCKS; }
INLINE uint first_column_block(void) { return own_item() / 32 % WARPS_ACROSS * COLUMN_BLOCKS; }

// Where a quad lies, in bytes. Both layouts swizzle the quads, so that a warp's reads have no bank conflict.
// An operand that is contiguous in k has a slot for each line: line 4g + j of a block has slot 8j + g.
INLINE uint place_along_k(uint slot, uint quad) {
  return LINE_BYTES * slot + 16 * (quad ^ slot * LINE_QUADS / 8 % LINE_QUADS);
}
// Else B has a quad for each word of k and each four columns.
INLINE uint place_across_k(uint word, uint quad) { return 4 * TILE_COLUMNS * word + 16 * (quad ^ word % 4 * 2); }

// Along k, a work-item copies the same words of several lines. Across k, it copies runs of up to four words of four
// columns. A run lies in one segment.
#define B_SOURCES (B_ALONG_K ? B_COPIES : (B_COPIES + 3) / 4)
INLINE uint line_of_copy(uint copy) {
  const uint slot = (own_item() + copy * TEAM) / LINE_QUADS;
  return slot / 32 * 32 + slot % 8 * 4 + slot % 32 / 8;
}
INLINE uint word_of_run(uint run) { return own_item() / (TILE_COLUMNS / 4) * B_COPIES + 4 * run; }
INLINE uint own_column_quad(void) { return own_item() % (TILE_COLUMNS / 4); }

// What a work-item copies next.
#define IMAGE_LINES (WEIGHT_GRADIENT ? A_COPIES : 1)
typedef struct {
  Tile tile;
  Offsets of_image[IMAGE_LINES];  // the own taps of A, or the own place of B
  uint k;
  uint found_at;     // the k of the indexes
  uint segment_end;  // they hold, with the strides, for stages that end before it
  int a[A_COPIES];
  int b[B_SOURCES];
} Copier;

// Computes the indexes anew at the start of a segment. Past the end of the sum they give zeros.
INLINE void find_sources(Product args, Copier* next) {
  const Tile tile = next->tile;
  next->found_at = next->k = past_padding(args, tile, TILE_COLUMNS, next->k);
  next->segment_end = min(segment_end(args, next->k), tile.end);
  const uint along = next->k + 4 * (own_item() % LINE_QUADS);
  const Offsets place = offsets_of_place(args, along);
  const int of_first_row = a_index(args, 0, along);
#pragma unroll
  for (uint i = 0; i < A_COPIES; ++i) {
    const uint row = tile.row + line_of_copy(i);
    const int index = WEIGHT_GRADIENT ? index_seen(args, next->of_image[i % IMAGE_LINES], place)
                                      : of_first_row + row * args.weight_line.value;
    next->a[i] = (along < tile.end) & (row < args.rows) ? index : NOWHERE;
  }
#pragma unroll
  for (uint i = 0; i < B_SOURCES; ++i) {
    const uint k = B_ALONG_K ? along : next->k + word_of_run(i);
    const uint column = tile.column + (B_ALONG_K ? line_of_copy(i) : 4 * own_column_quad());
    const int index =
        B_ALONG_K ? b_index(args, k, column) : index_seen(args, offsets_of_tap(args, k), next->of_image[0]);
    next->b[i] = (k < tile.end) & (column < args.columns) ? index : NOWHERE;
  }
}

INLINE void begin_tile(Product args, Tile tile, Copier* next) {
  next->tile = tile;
  next->k = tile.begin;
#pragma unroll
  for (uint i = 0; i < IMAGE_LINES; ++i) {
    next->of_image[i] = WEIGHT_GRADIENT ? offsets_of_tap(args, tile.row + line_of_copy(i))
                                        : offsets_of_place(args, tile.column + 4 * own_column_quad());
  }
  find_sources(args, next);
}

INLINE uint own_place_along_k(void) { return place_along_k(own_item() / LINE_QUADS, own_item() % LINE_QUADS); }

// These two start a work-item's copies into the stage at this address.
INLINE void copy_a(Product args, const Copier* next, global const float* a, uint stage) {
  a += args.a_offset + (next->k - next->found_at);
#pragma unroll
  for (uint i = 0; i < A_COPIES; ++i) start_copy(stage + own_place_along_k() + 16 * TEAM * i, a, next->a[i]);
}

INLINE void copy_b(Product args, const Copier* next, global const float* b, uint stage) {
  b += args.b_offset + (next->k - next->found_at) * b_stride(args);
#pragma unroll
  for (uint i = 0; i < B_COPIES; ++i) {
#if B_ALONG_K
    start_copy(stage + START_OF_B + own_place_along_k() + 16 * TEAM * i, b, next->b[i]);
#else
    start_copy(stage + START_OF_B + place_across_k(word_of_run(0) + i, own_column_quad()), b + i % 4 * b_stride(args),
               next->b[i / 4]);
#endif
  }
}

INLINE void move_on(Product args, Copier* next) {
  next->k += STAGE_DEPTH;
  if (next->k + STAGE_DEPTH > next->segment_end && next->k < next->tile.end) find_sources(args, next);
}

// The lines 4g + j of a block of B, for j from 0 to 3, in the words 8 * part to 8 * part + 7.
INLINE uint8 load_columns(uint stage, uint block, uint part) {
  const uint b = stage + START_OF_B;
#if B_ALONG_K
  const uint first =
      b + place_along_k(32 * (first_column_block() + block) + own_item() % 16, 2 * part + own_item() / 16 % 2);
  return (uint8)(load_fragments(first), load_fragments(first + 16 * LINE_BYTES));
#else
  const uint first =
      b + 128 * block + 32 * TILE_COLUMNS * part + place_across_k(own_member(), 8 * first_column_block() + own_group());
  return (uint8)(load_quad_at(first), load_quad_at(first + 16 * TILE_COLUMNS));
#endif
}

// Those words as the operands of two products, each of a pair of lines. They must lie in neighbouring registers.
// NVIDIA's compiler would repeat that move for every use, so we add a zero that it cannot see.
INLINE uint8 as_operands(uint8 columns, uint zero) { return (B_ALONG_K ? columns : columns.s01452367) + zero; }
