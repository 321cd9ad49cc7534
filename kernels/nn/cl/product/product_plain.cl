// A product of plain matrices for GPUs: that of a dense layer, or of a convolution of one pixel. It has the tiles and
// slabs of product_slabs.cl, but needs no test before a load. It also reads local memory one k ahead, even across a
// barrier, so the multiplications never wait.
//
// Requires  The depth and the filters are multiples of 16.
#define A_STRIDE (A_ALONG_K ? 1 : args.weight_columns)
#define B_STRIDE (B_ALONG_K ? 1 : args.columns)

// Rows and columns beyond the last repeat it, and are never stored.
static inline uint plain_a_index(Product args, uint row, uint k) {
  return A_ALONG_K ? min(row, args.rows - 1) * args.depth + k
                   : k * args.weight_columns + min(row, args.weight_columns - 4);
}

static inline uint plain_b_index(Product args, uint k, uint column) {
  return B_ALONG_K ? min(column, args.columns - 1) * args.depth + k : k * args.columns + min(column, args.columns - 4);
}

typedef struct {
  float4 a[LOADS(TILE_ROWS)];
  float4 b[LOADS(TILE_COLUMNS)];
} Fetched;

static inline Fetched fetch_slabs(Product args, Tile tile, uint k, global const float* restrict a,
                                  global const float* restrict b) {
  Fetched next;
#pragma unroll
  for (uint i = 0; i < LOADS(TILE_ROWS); ++i) {
    const Quad quad = quad_of(i, TILE_ROWS, A_ALONG_K);
    next.a[i] =
        load(a + args.a_offset + k * A_STRIDE, plain_a_index(args, tile.row + quad.place, quad.exists ? quad.k : 0));
  }
#pragma unroll
  for (uint i = 0; i < LOADS(TILE_COLUMNS); ++i) {
    const Quad quad = quad_of(i, TILE_COLUMNS, B_ALONG_K);
    next.b[i] =
        load(b + args.b_offset + k * B_STRIDE, plain_b_index(args, quad.exists ? quad.k : 0, tile.column + quad.place));
  }
  return next;
}

static inline void stash_slabs(Fetched next, local float4* slabs) {
#pragma unroll
  for (uint i = 0; i < LOADS(TILE_ROWS); ++i) stash(next.a[i], slabs, i, TILE_ROWS, A_ALONG_K);
#pragma unroll
  for (uint i = 0; i < LOADS(TILE_COLUMNS); ++i) stash(next.b[i], slabs + SLAB(TILE_ROWS), i, TILE_COLUMNS, B_ALONG_K);
}

static inline Fragments fragments_in(local const float4* slabs, uint k) {
  return fragments_at(slabs + first_quad_down(), slabs + SLAB(TILE_ROWS) + first_quad_across(), k);
}

kernel __attribute__((reqd_work_group_size(ITEMS, 1, 1))) void product(
    Launch launch, Product args, global Status* status, global const float* restrict a, global const float* restrict b,
    global const float* restrict extra, global const float* restrict maxima, Batch APART c) {
  local float4 slabs[SLICE_QUADS];
  const Tile tile = tile_at(launch.first + get_group_id(0), args, args.rows, TILE_ROWS, TILE_COLUMNS);
  float4 sums[ITEM_ROWS][ITEM_COLUMNS / 4] = {0};
  const bool sums_bias = makes_bias_sums(args, tile);
  float4 bias_sums = splat(0);
  stash_slabs(fetch_slabs(args, tile, tile.begin, a, b), slabs);
  barrier(CLK_LOCAL_MEM_FENCE);
  Fragments fragments = fragments_in(slabs, 0);
  uint side = 0;
#pragma unroll 1
  for (uint begin = tile.begin; begin < tile.end; begin += SLAB_DEPTH) {
    // The last turn fetches its own slabs again, which is cheaper than a branch.
    const Fetched next = fetch_slabs(args, tile, min(begin + SLAB_DEPTH, tile.end - SLAB_DEPTH), a, b);
    if (sums_bias) add_bias_sums(slabs + side + SLAB(TILE_ROWS), &bias_sums);
#pragma unroll
    for (uint k = 1; k <= SLAB_DEPTH; ++k) {
      if (k == SLAB_DEPTH) {
        side = SLICE_QUADS / 2 - side;
        stash_slabs(next, slabs + side);
        barrier(CLK_LOCAL_MEM_FENCE);
      }
      const Fragments ahead = fragments_in(slabs + side, k % SLAB_DEPTH);
      multiply_fragments(fragments, sums);
      fragments = ahead;
    }
  }
  store_tile(args, tile, sums, bias_sums, status, extra, maxima, c);
}
