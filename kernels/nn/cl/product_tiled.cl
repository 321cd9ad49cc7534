// A matrix product for GPUs. A work-group makes one tile of C, from slabs of A and B in local memory. While it
// multiplies one pair of slabs, the next is on its way into registers.
//
// Defines  TILE_ROWS, TILE_COLUMNS: of a work-group. ITEM_ROWS, ITEM_COLUMNS: of a work-item, in blocks of 4 by 4.
//          SLAB_DEPTH: values of k in a slab. LANES is 4.
#define ITEMS_DOWN (TILE_ROWS / ITEM_ROWS)
#define ITEMS_ACROSS (TILE_COLUMNS / ITEM_COLUMNS)
#define ITEMS (ITEMS_DOWN * ITEMS_ACROSS)

// Four values that are neighbours in memory make one load. They are neighbours in k, or else in a line of the slab.
#define A_ALONG_K (!FORWARD)
#define B_ALONG_K WEIGHT_GRADIENT
#define QUADS(width) ((width)*SLAB_DEPTH / 4)
#define LOADS(width) ((QUADS(width) + ITEMS - 1) / ITEMS)
#define PITCH(width) ((width) / 4 + 1)  // the spare quad spreads transposed stores over the banks

typedef struct {
  uint k;
  uint place;  // in the slab's line
  bool exists;
} Quad;

static inline Quad quad_of(uint load, uint width, bool along_k) {
  const uint number = load * ITEMS + (uint)get_local_id(0);
  const Quad quad = {along_k ? number % (SLAB_DEPTH / 4) * 4 : number / (width / 4),
                     along_k ? number / (SLAB_DEPTH / 4) : number % (width / 4) * 4,
                     QUADS(width) % ITEMS == 0 || number < QUADS(width)};
  return quad;
}

static inline float4 fetch(global const float* values, int index) { return index < 0 ? splat(0) : load(values, index); }

static inline void stash(float4 values, local float4* slab, uint load, uint width, bool along_k) {
  const Quad quad = quad_of(load, width, along_k);
  if (!quad.exists) return;
  if (along_k) {
    local float* first = (local float*)(slab + quad.k * PITCH(width)) + quad.place;
    first[0] = values.x;
    first[4 * PITCH(width)] = values.y;
    first[8 * PITCH(width)] = values.z;
    first[12 * PITCH(width)] = values.w;
  } else {
    slab[quad.k * PITCH(width) + quad.place / 4] = values;
  }
}

// A tile within one pixel has nothing to add for a tap that lies outside the image.
static inline uint past_padding(Product job, Tile tile, uint k) {
  if (WEIGHT_GRADIENT || rest_of(tile.column, job.samples) + TILE_COLUMNS > job.samples.value) return k;
  while (k < tile.end && b_index(job, k, tile.column) < 0) k = run_end(job, k);
  return k;
}

static inline void locate_slabs(Product job, Tile tile, uint k, int* a_at, int* b_at) {
#pragma unroll
  for (uint i = 0; i < LOADS(TILE_ROWS); ++i) {
    const Quad quad = quad_of(i, TILE_ROWS, A_ALONG_K);
    const bool exists = quad.exists & (tile.row + quad.place < job.rows) & (k + quad.k < tile.end);
    a_at[i] = exists ? a_index(job, tile.row + quad.place, k + quad.k) : NOWHERE;
  }
#pragma unroll
  for (uint i = 0; i < LOADS(TILE_COLUMNS); ++i) {
    const Quad quad = quad_of(i, TILE_COLUMNS, B_ALONG_K);
    const bool exists = quad.exists & (tile.column + quad.place < job.columns) & (k + quad.k < tile.end);
    b_at[i] = exists ? b_index(job, k + quad.k, tile.column + quad.place) : NOWHERE;
  }
}

static inline void multiply_slabs(local const float4* a, local const float4* b, float4 sums[][ITEM_COLUMNS / 4]) {
#pragma unroll
  for (uint k = 0; k < SLAB_DEPTH; ++k) {
#pragma unroll
    for (uint i = 0; i < ITEM_ROWS / 4; ++i) {
      const float4 down = a[k * PITCH(TILE_ROWS) + i * ITEMS_DOWN];
#pragma unroll
      for (uint j = 0; j < ITEM_COLUMNS / 4; ++j) {
        const float4 across = b[k * PITCH(TILE_COLUMNS) + j * ITEMS_ACROSS];
        sums[4 * i][j] = fma(splat(down.x), across, sums[4 * i][j]);
        sums[4 * i + 1][j] = fma(splat(down.y), across, sums[4 * i + 1][j]);
        sums[4 * i + 2][j] = fma(splat(down.z), across, sums[4 * i + 2][j]);
        sums[4 * i + 3][j] = fma(splat(down.w), across, sums[4 * i + 3][j]);
      }
    }
  }
}

kernel __attribute__((reqd_work_group_size(ITEMS, 1, 1))) void product(
    Launch launch, Product job, global Report* report, global const float* restrict a, global const float* restrict b,
    global const float* restrict extra, global float* restrict c) {
  local float4 a_slabs[2][SLAB_DEPTH * PITCH(TILE_ROWS)];
  local float4 b_slabs[2][SLAB_DEPTH * PITCH(TILE_COLUMNS)];
  const Tile tile = tile_at(launch.first + get_group_id(0), job, job.rows, TILE_ROWS, TILE_COLUMNS);
  a += job.a_offset;
  b += job.b_offset;
  // Neighbours share a quad of B, and the next but one a quad of A: that halves the cost of reading local memory.
  const uint item = get_local_id(0);
  const uint down = item % 2 + item / (2 * ITEMS_ACROSS) * 2;
  const uint across = item / 2 % ITEMS_ACROSS;

  float4 sums[ITEM_ROWS][ITEM_COLUMNS / 4] = {0};
  const bool sums_bias = WEIGHT_GRADIENT && job.bias_rows != 0 && tile.row == 0 && item < TILE_COLUMNS / 4;
  float4 bias_sums = splat(0);
  int a_at[LOADS(TILE_ROWS)];
  int b_at[LOADS(TILE_COLUMNS)];
  float4 a_next[LOADS(TILE_ROWS)];
  float4 b_next[LOADS(TILE_COLUMNS)];

  // Each turn fetches the slabs at k, multiplies those of the turn before, and stashes what it fetched.
  uint k = tile.begin;
  uint steady_end = 0;  // slabs that end by here lie in the same run as the last
  bool has_slabs = false;
  for (uint side = 0;; side ^= 1) {
    if (k + SLAB_DEPTH > steady_end) {
      k = past_padding(job, tile, k);
      steady_end = min(run_end(job, k), tile.end);
      locate_slabs(job, tile, k, a_at, b_at);
    }
#pragma unroll
    for (uint i = 0; i < LOADS(TILE_ROWS); ++i) {
      a_next[i] = fetch(a, a_at[i]);
      a_at[i] += SLAB_DEPTH * a_step(job);
    }
#pragma unroll
    for (uint i = 0; i < LOADS(TILE_COLUMNS); ++i) {
      b_next[i] = fetch(b, b_at[i]);
      b_at[i] += SLAB_DEPTH * b_step(job);
    }
    if (has_slabs) {
      multiply_slabs(a_slabs[side ^ 1] + down, b_slabs[side ^ 1] + across, sums);
      if (sums_bias) {
#pragma unroll
        for (uint line = 0; line < SLAB_DEPTH; ++line)
          bias_sums += b_slabs[side ^ 1][line * PITCH(TILE_COLUMNS) + item];
      }
    }
    if (k >= tile.end) break;
#pragma unroll
    for (uint i = 0; i < LOADS(TILE_ROWS); ++i) stash(a_next[i], a_slabs[side], i, TILE_ROWS, A_ALONG_K);
#pragma unroll
    for (uint i = 0; i < LOADS(TILE_COLUMNS); ++i) stash(b_next[i], b_slabs[side], i, TILE_COLUMNS, B_ALONG_K);
    barrier(CLK_LOCAL_MEM_FENCE);
    has_slabs = true;
    k += SLAB_DEPTH;
  }

#pragma unroll
  for (uint i = 0; i < ITEM_ROWS; ++i) {
#pragma unroll
    for (uint j = 0; j < ITEM_COLUMNS / 4; ++j) {
      const uint row = tile.row + 4 * (i / 4 * ITEMS_DOWN + down) + i % 4;
      const uint column = tile.column + 4 * (j * ITEMS_ACROSS + across);
      if (row < job.rows && column < job.columns) {
        finish_entries(sums[i][j], job, tile, row, column, extra, c, launch, report);
      }
    }
  }
  if (sums_bias && tile.column + 4 * item < job.columns) {
    finish_entries(bias_sums, job, tile, job.rows, tile.column + 4 * item, extra, c, launch, report);
  }
}
