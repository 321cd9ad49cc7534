// The core of a matrix product for GPUs. A slice, which is all or part of a work-group, sums one part of one tile.
// It multiplies slabs of A and B in local memory, while it prefetches the next slabs into registers.
//
// Defines  TILE_ROWS, TILE_COLUMNS: of a slice. ITEM_ROWS, ITEM_COLUMNS: of a work-item, in blocks of 4 by 4.
//          SLAB_DEPTH: values of k in a slab. SLICES: in a work-group. ZIGZAG: 0 or 1. LANES is 4.
//          UNPACKS: each word of an integer product becomes four lines of floats in the slab.
#define ITEMS_DOWN (TILE_ROWS / ITEM_ROWS)
#define ITEMS_ACROSS (TILE_COLUMNS / ITEM_COLUMNS)
#define ITEMS (ITEMS_DOWN * ITEMS_ACROSS)

// Four values that are neighbours in memory make one load. They are neighbours in k, or else in a line of the slab.
#define QUADS(width) ((width)*SLAB_DEPTH / 4)
#define LOADS(width) ((QUADS(width) + ITEMS - 1) / ITEMS)
#define PITCH(width) ((width) / 4 + 1)  // the spare quad spreads transposed stores over the banks

#if UNPACKS
#define TERMS 4
static inline float4 term_of(float4 words, int term) {
  return convert_float4(as_int4(as_uint4(words) << (24 - 8 * term)) >> 24);
}
#else
#define TERMS 1
static inline float4 term_of(float4 values, int term) { return values; }
#endif

#define SLAB_LINES (TERMS * SLAB_DEPTH)
#define SLAB(width) (SLAB_LINES * PITCH(width))
#define SLICE_QUADS (2 * (SLAB(TILE_ROWS) + SLAB(TILE_COLUMNS)))

static inline uint item_in_slice(void) { return SLICES == 1 ? get_local_id(0) : get_local_id(0) % ITEMS; }

// A work-item's first quad down and across. Items 2i and 2i + 1 share a quad of B, and items i and i + 2 a quad of A.
// That halves the reads of local memory.
static inline uint first_quad_down(void) { return item_in_slice() % 2 + item_in_slice() / (2 * ITEMS_ACROSS) * 2; }
static inline uint first_quad_across(void) { return item_in_slice() / 2 % ITEMS_ACROSS; }

// Where in the tile sums[i][j] lies.
static inline uint row_of_sum(uint i) { return 4 * (i / 4 * ITEMS_DOWN + first_quad_down()) + i % 4; }
static inline uint column_of_sum(uint j) { return 4 * (j * ITEMS_ACROSS + first_quad_across()); }

typedef struct {
  uint k;
  uint place;  // in the slab's line
  bool exists;
} Quad;

static inline Quad quad_of(uint load, uint width, bool along_k) {
  const uint number = load * ITEMS + item_in_slice();
  const Quad quad = {along_k ? number % (SLAB_DEPTH / 4) * 4 : number / (width / 4),
                     along_k ? number / (SLAB_DEPTH / 4) : number % (width / 4) * 4,
                     QUADS(width) % ITEMS == 0 || number < QUADS(width)};
  return quad;
}

static inline float4 fetch(global const float* values, int index) { return index < 0 ? splat(0) : load(values, index); }

// Stores a fetched quad in a slab, transposed if it lay along k.
static inline void stash(float4 entries, local float4* slab, uint load, uint width, bool along_k) {
  const Quad quad = quad_of(load, width, along_k);
  if (!quad.exists) return;
#pragma unroll
  for (int term = 0; term < TERMS; ++term) {
    const float4 values = term_of(entries, term);
    local float4* line = slab + (term * SLAB_DEPTH + quad.k) * PITCH(width);
    if (along_k) {
      local float* first = (local float*)line + quad.place;
      first[0] = values.x;
      first[4 * PITCH(width)] = values.y;
      first[8 * PITCH(width)] = values.z;
      first[12 * PITCH(width)] = values.w;
    } else {
      line[quad.place / 4] = values;
    }
  }
}

static inline void locate_slabs(Product args, Tile tile, uint k, int* a_at, int* b_at) {
#pragma unroll
  for (uint i = 0; i < LOADS(TILE_ROWS); ++i) {
    const Quad quad = quad_of(i, TILE_ROWS, A_ALONG_K);
    const bool exists = quad.exists & (tile.row + quad.place < args.rows) & (k + quad.k < tile.end);
    a_at[i] = exists ? a_index(args, tile.row + quad.place, k + quad.k) : NOWHERE;
  }
#pragma unroll
  for (uint i = 0; i < LOADS(TILE_COLUMNS); ++i) {
    const Quad quad = quad_of(i, TILE_COLUMNS, B_ALONG_K);
    const bool exists = quad.exists & (tile.column + quad.place < args.columns) & (k + quad.k < tile.end);
    b_at[i] = exists ? b_index(args, k + quad.k, tile.column + quad.place) : NOWHERE;
  }
}

// What a work-item needs of the slabs for one value of k.
typedef struct {
  float4 down[ITEM_ROWS / 4];
  float4 across[ITEM_COLUMNS / 4];
} Fragments;

static inline Fragments fragments_at(local const float4* a, local const float4* b, uint k) {
  Fragments fragments;
#pragma unroll
  for (uint i = 0; i < ITEM_ROWS / 4; ++i) fragments.down[i] = a[k * PITCH(TILE_ROWS) + i * ITEMS_DOWN];
#pragma unroll
  for (uint j = 0; j < ITEM_COLUMNS / 4; ++j) fragments.across[j] = b[k * PITCH(TILE_COLUMNS) + j * ITEMS_ACROSS];
  return fragments;
}

// In a zigzag, each fma shares an operand with the one before. That spares NVIDIA's GPUs a read of their registers, and
// gains up to 9%. Intel's compiler would keep these sums in memory.
static inline void multiply_fragments(Fragments fragments, float4 sums[][ITEM_COLUMNS / 4]) {
#if ITEM_COLUMNS <= 8
#pragma unroll
  for (uint i = 0; i < ITEM_ROWS; ++i) {
    const float4 down = splat(part_of(fragments.down[i / 4], i % 4));
#pragma unroll
    for (uint n = 0; n < ITEM_COLUMNS / 4; ++n) {
      const uint j = i % 2 == 0 ? n : ITEM_COLUMNS / 4 - 1 - n;
      if (i % 2 == 0) sums[i][j] = multiply_add(down, fragments.across[j], sums[i][j]);
      if (i % 2 != 0) sums[i][j].wzyx = multiply_add(down, fragments.across[j].wzyx, sums[i][j].wzyx);
    }
  }
#else  // wide sums are visited by column
#pragma unroll
  for (uint column = 0; column < ITEM_COLUMNS; ++column) {
    const float across = part_of(fragments.across[column / 4], column % 4);
#pragma unroll
    for (uint n = 0; n < ITEM_ROWS; ++n) {
      const uint i = column % 2 == 0 ? n : ITEM_ROWS - 1 - n;
      const float down = part_of(fragments.down[i / 4], i % 4);
      const uint j = column / 4;
      if (column % 4 == 0) sums[i][j].x = fma(down, across, sums[i][j].x);
      if (column % 4 == 1) sums[i][j].y = fma(down, across, sums[i][j].y);
      if (column % 4 == 2) sums[i][j].z = fma(down, across, sums[i][j].z);
      if (column % 4 == 3) sums[i][j].w = fma(down, across, sums[i][j].w);
    }
  }
#endif
}

static inline void multiply_slabs(local const float4* a, local const float4* b, float4 sums[][ITEM_COLUMNS / 4]) {
#pragma unroll
  for (uint k = 0; k < SLAB_LINES; ++k) {
#if ZIGZAG
    multiply_fragments(fragments_at(a, b, k), sums);
#else
#pragma unroll
    for (uint i = 0; i < ITEM_ROWS / 4; ++i) {
      const float4 down = a[k * PITCH(TILE_ROWS) + i * ITEMS_DOWN];
#pragma unroll
      for (uint j = 0; j < ITEM_COLUMNS / 4; ++j) {
        const float4 across = b[k * PITCH(TILE_COLUMNS) + j * ITEMS_ACROSS];
        sums[4 * i][j] = multiply_add(splat(down.x), across, sums[4 * i][j]);
        sums[4 * i + 1][j] = multiply_add(splat(down.y), across, sums[4 * i + 1][j]);
        sums[4 * i + 2][j] = multiply_add(splat(down.z), across, sums[4 * i + 2][j]);
        sums[4 * i + 3][j] = multiply_add(splat(down.w), across, sums[4 * i + 3][j]);
      }
    }
#endif
  }
}

// The gradient of the biases is one more row of C. The first tiles make it, one quad for each of their first
// work-items.
static inline bool makes_bias_sums(Product args, Tile tile) {
  return WEIGHT_GRADIENT && args.bias_rows != 0 && tile.row == 0 && item_in_slice() < TILE_COLUMNS / 4;
}

static inline void add_bias_sums(local const float4* b_slab, float4* sums) {
#pragma unroll
  for (uint line = 0; line < SLAB_LINES; ++line) {
    const float4 entries = b_slab[line * PITCH(TILE_COLUMNS) + item_in_slice()];
    *sums = INTEGER && TERMS == 1 ? multiply_add(splat(ONE), entries, *sums) : *sums + entries;
  }
}

// All slices of a work-group must pass the same barriers, so each sums `length` terms, with zeros beyond its end.
// PoCL 3.1 crashes on some tilings if it is left to inline this function itself.
static inline __attribute__((always_inline)) void add_part(Product args, Tile tile, uint length,
                                                           global const float* restrict a,
                                                           global const float* restrict b, local float4* slabs,
                                                           float4 sums[][ITEM_COLUMNS / 4], bool sums_bias,
                                                           float4* bias_sums) {
  local float4* a_slabs = slabs;
  local float4* b_slabs = slabs + 2 * SLAB(TILE_ROWS);
  int a_at[LOADS(TILE_ROWS)];
  int b_at[LOADS(TILE_COLUMNS)];
  float4 a_next[LOADS(TILE_ROWS)];
  float4 b_next[LOADS(TILE_COLUMNS)];

  // Each turn fetches the next slabs, multiplies those of the turn before, and stashes what it fetched.
  uint done = 0;
  uint steady_end = 0;  // slabs that end by here lie in the same segment as the last
  bool has_slabs = false;
  for (uint side = 0;; side ^= 1) {
    if (tile.begin + done + SLAB_DEPTH > steady_end) {
      if (SLICES == 1) done = past_padding(args, tile, TILE_COLUMNS, tile.begin + done) - tile.begin;
      const uint k = tile.begin + done;
      steady_end = min(segment_end(args, k), tile.end);
      locate_slabs(args, tile, k, a_at, b_at);
    }
#pragma unroll
    for (uint i = 0; i < LOADS(TILE_ROWS); ++i) {
      a_next[i] = fetch(a + args.a_offset, a_at[i]);
      a_at[i] += SLAB_DEPTH * a_stride(args);
    }
#pragma unroll
    for (uint i = 0; i < LOADS(TILE_COLUMNS); ++i) {
      b_next[i] = fetch(b + args.b_offset, b_at[i]);
      b_at[i] += SLAB_DEPTH * b_stride(args);
    }
    if (has_slabs) {
      local const float4* b_slab = b_slabs + (side ^ 1) * SLAB(TILE_COLUMNS);
      // With these sums after the products, AMD's compiler keeps all of B's slab in registers, and spills.
      if (sums_bias) add_bias_sums(b_slab, bias_sums);
      multiply_slabs(a_slabs + (side ^ 1) * SLAB(TILE_ROWS) + first_quad_down(), b_slab + first_quad_across(), sums);
    }
    if (done >= length) break;
#pragma unroll
    for (uint i = 0; i < LOADS(TILE_ROWS); ++i)
      stash(a_next[i], a_slabs + side * SLAB(TILE_ROWS), i, TILE_ROWS, A_ALONG_K);
#pragma unroll
    for (uint i = 0; i < LOADS(TILE_COLUMNS); ++i) {
      stash(b_next[i], b_slabs + side * SLAB(TILE_COLUMNS), i, TILE_COLUMNS, B_ALONG_K);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    has_slabs = true;
    done += SLAB_DEPTH;
  }
}

// For a work-group of one slice.
static inline void store_tile(Product args, Tile tile, float4 sums[][ITEM_COLUMNS / 4], float4 bias_sums,
                              global Status* status, global const float* restrict extra,
                              global const float* restrict maxima, Batch APART c) {
  Word largest = splat_word(0);
#pragma unroll
  for (uint i = 0; i < ITEM_ROWS; ++i) {
#pragma unroll
    for (uint j = 0; j < ITEM_COLUMNS / 4; ++j) {
      const uint row = tile.row + row_of_sum(i);
      const uint column = tile.column + column_of_sum(j);
      store_entries(sums[i][j], args, tile, row, column, (row < args.rows) & (column < args.columns), extra, maxima, c,
                    &largest);
    }
  }
  if (makes_bias_sums(args, tile)) {
    const uint column = tile.column + 4 * item_in_slice();
    store_entries(bias_sums, args, tile, args.rows, column, column < args.columns, extra, maxima, c, &largest);
  }
  flag_if_not_finite(largest, status);
}
