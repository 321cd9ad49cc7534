// attend and attend_backward for GPUs, with the same bits. A work-group owns a block of one head's positions, and meets
// other blocks in turn. The softmax weights between the two blocks stay in local memory.
//
// Defines  BACKWARD: 0 or 1. ITEMS_DOWN: a work-group is so many rows of 8 work-items.
//          HEAD_ROWS: the channels of each such row. STAGE: the terms that are brought into local memory at once.
#define ITEMS (8 * ITEMS_DOWN)
#define QUADS (kAttentionBlock / 4)
#define OTHER_ROWS (kAttentionBlock / ITEMS_DOWN)

// Each line of local memory has a spare quad, which avoids bank conflicts.
#define WEIGHT_PITCH (QUADS + 1)
#define LINE_PITCH (STAGE / 4 + 1)
#define LINES (HEAD_ROWS * ITEMS_DOWN)
#define STAGE_QUADS (2 * STAGE * QUADS > LINES * LINE_PITCH ? 2 * STAGE * QUADS : LINES * LINE_PITCH)

// Work-items 2i and 2i + 1 share own positions; items i and i + 2 share a row. That halves the reads of local memory.
static inline uint item_row(void) { return get_local_id(0) % 2 + get_local_id(0) / 16 * 2; }
static inline uint own_quad(uint j) { return get_local_id(0) / 2 % 8 + 8 * j; }
static inline uint other_row(uint i) { return 4 * (i / 4 * ITEMS_DOWN + item_row()) + i % 4; }
static inline uint channel_row(uint i) { return i * ITEMS_DOWN + item_row(); }

static inline bool exists(Attention args, uint channel, uint position) {
  return (channel < args.head_size) & (position < args.places.value);
}

static inline float4 quad_at(Attention args, global const float* head, uint channel, uint position) {
  return exists(args, channel, position) ? load(head, channel * args.pitch + position) : splat(0);
}

// sums[row] += factor * quads. Odd rows go backwards, so that each fma reuses an operand of the one before.
static inline void add_to_row(uint row, float factor, const float4* quads, float4 sums[][2]) {
  if (row % 2 == 0) {
    sums[row][0] = fma(splat(factor), quads[0], sums[row][0]);
    sums[row][1] = fma(splat(factor), quads[1], sums[row][1]);
  } else {
    sums[row][1].wzyx = fma(splat(factor), quads[1].wzyx, sums[row][1].wzyx);
    sums[row][0].wzyx = fma(splat(factor), quads[0].wzyx, sums[row][0].wzyx);
  }
}

// The product of each own position and each other one of a block, summed over the head's channels.
static inline void multiply_blocks(Attention args, global const float* restrict owns, uint own,
                                   global const float* restrict others, uint block, local float4* stage,
                                   float4 sums[][2]) {
#pragma unroll
  for (uint i = 0; i < OTHER_ROWS; ++i) sums[i][0] = sums[i][1] = splat(0);
#pragma unroll 1
  for (uint first = 0; first < args.head_size; first += STAGE) {
    float4 next[STAGE * QUADS / ITEMS][2];
#pragma unroll
    for (uint n = 0; n < STAGE * QUADS / ITEMS; ++n) {
      const uint channel = first + n * (ITEMS / QUADS) + get_local_id(0) / QUADS;
      next[n][0] = quad_at(args, owns, channel, own + get_local_id(0) % QUADS * 4);
      next[n][1] = quad_at(args, others, channel, block + get_local_id(0) % QUADS * 4);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
    for (uint n = 0; n < STAGE * QUADS / ITEMS; ++n) {
      stage[n * ITEMS + get_local_id(0)] = next[n][0];
      stage[STAGE * QUADS + n * ITEMS + get_local_id(0)] = next[n][1];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll 16
    for (uint k = 0; k < STAGE; ++k) {
      const float4 across[2] = {stage[k * QUADS + own_quad(0)], stage[k * QUADS + own_quad(1)]};
#pragma unroll
      for (uint i = 0; i < OTHER_ROWS; ++i)
        add_to_row(i, part_of(stage[(STAGE + k) * QUADS + other_row(i / 4 * 4) / 4], i % 4), across, sums);
    }
  }
}

// In each channel, adds weights * others to the sums of the own positions. Its first barrier waits for the weights.
static inline void add_block(Attention args, local const float4* weights, global const float* restrict others,
                             uint block, local float4* stage, float4 sums[][2]) {
  enum { kQuads = LINES * STAGE / 4, kLoads = (kQuads + ITEMS - 1) / ITEMS };
  const uint line = get_local_id(0) / (STAGE / 4);
  const uint quad = get_local_id(0) % (STAGE / 4);
#pragma unroll 1
  for (uint first = 0; first < kAttentionBlock; first += STAGE) {
    float4 next[kLoads];
#pragma unroll
    for (uint n = 0; n < kLoads; ++n)
      next[n] = quad_at(args, others, line + n * (4 * ITEMS / STAGE), block + first + 4 * quad);
    barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
    for (uint n = 0; n < kLoads; ++n) {
      if (kQuads % ITEMS == 0 || n * ITEMS + get_local_id(0) < kQuads)
        stage[(line + n * (4 * ITEMS / STAGE)) * LINE_PITCH + quad] = next[n];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll 4
    for (uint k = 0; k < STAGE / 4; ++k) {
      float4 across[4][2];
#pragma unroll
      for (uint n = 0; n < 8; ++n)
        across[n / 2][n % 2] = weights[(first + 4 * k + n / 2) * WEIGHT_PITCH + own_quad(n % 2)];
#pragma unroll
      for (uint n = 0; n < 4 * HEAD_ROWS; ++n) {
        const float4 down = stage[channel_row(n % HEAD_ROWS) * LINE_PITCH + k];
        add_to_row(n % HEAD_ROWS, part_of(down, n / HEAD_ROWS), across[n / HEAD_ROWS], sums);
      }
    }
  }
}

static inline void load_sums(Attention args, global const float* head, uint own, bool is_first, float4 sums[][2]) {
#pragma unroll
  for (uint n = 0; n < 2 * HEAD_ROWS; ++n)
    sums[n / 2][n % 2] = is_first ? splat(0) : quad_at(args, head, channel_row(n / 2), own + 4 * own_quad(n % 2));
}

static inline void store_sums(Attention args, float4 sums[][2], global float* head, uint own, Word* largest) {
#pragma unroll
  for (uint n = 0; n < 2 * HEAD_ROWS; ++n) {
    const uint position = own + 4 * own_quad(n % 2);
    if (!exists(args, channel_row(n / 2), position)) continue;
    *largest = max(*largest, magnitude_bits(sums[n / 2][n % 2]));
    store(floored(sums[n / 2][n % 2]), head, channel_row(n / 2) * args.pitch + position);
  }
}

#if !BACKWARD
static inline void shrink_sums(local const float4* factors, float4 sums[][2]) {
#pragma unroll
  for (uint n = 0; n < 2 * HEAD_ROWS; ++n) sums[n / 2][n % 2] = shrunk(sums[n / 2][n % 2], factors[own_quad(n % 2)]);
}

// A work-group owns a block of queries. Its first QUADS work-items also keep the running softmax, each for four
// queries.
kernel __attribute__((reqd_work_group_size(ITEMS, 1, 1))) void tiled(
    Launch launch, Attention args, global Status* status, global const float* restrict operands,
    global float* restrict largests, global float* restrict totals, global float* restrict outputs) {
  local float4 stage[STAGE_QUADS];
  local float4 weights[kAttentionBlock * WEIGHT_PITCH];
  local float4 largest[QUADS];
  local float4 factors[QUADS];
  const uint item = get_local_id(0);
  const uint number = launch.first + get_group_id(0);
  const uint blocks = (args.positions + kAttentionBlock - 1) / kAttentionBlock;
  const Head head = head_at(number % args.all_heads, args);
  const uint own = (blocks - 1 - number / args.all_heads) * kAttentionBlock;  // under a causal mask, the longest first
  const bool keeps_softmax = item < QUADS;
  float4 total = splat(0);
  if (keeps_softmax) {
    largest[item] = args.hop == 0 ? splat(LEAST_SCORE) : quad_at(args, largests + head.statistics, 0, own + 4 * item);
    if (args.hop != 0) total = quad_at(args, totals + head.statistics, 0, own + 4 * item);
  }
  float4 sums[HEAD_ROWS][2];
  load_sums(args, outputs + head.outputs, own, args.hop == 0, sums);
  const Span keys = visible_part(span_at(args.hop, args), own, kAttentionBlock, 1, false, args);
  for (uint block = keys.first; block < keys.end; block += kAttentionBlock) {
    float4 scores[OTHER_ROWS][2];
    multiply_blocks(args, operands + head.queries, own, operands + head.keys, block, stage, scores);
#pragma unroll
    for (uint j = 0; j < 2; ++j) {
      const Visible visible = visible_from(own + 4 * own_quad(j), false, args);
      float4 most = splat(HIDDEN_SCORE);
#pragma unroll
      for (uint i = 0; i < OTHER_ROWS; ++i) {
        scores[i][j] = masked(scores[i][j], block + other_row(i), visible);
        most = larger(most, scores[i][j]);
      }
      weights[item_row() * WEIGHT_PITCH + own_quad(j)] = most;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (keeps_softmax) {
      float4 most = largest[item];
#pragma unroll
      for (uint row = 0; row < ITEMS_DOWN; ++row) most = larger(most, weights[row * WEIGHT_PITCH + item]);
      factors[item] = power_of_two(largest[item] - floored(most));
      largest[item] = floored(most);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
    for (uint n = 0; n < 2 * OTHER_ROWS; ++n) {
      weights[other_row(n / 2) * WEIGHT_PITCH + own_quad(n % 2)] =
          power_of_two(scores[n / 2][n % 2] - largest[own_quad(n % 2)]);
    }
    if (block != 0) shrink_sums(factors, sums);
    add_block(args, weights, operands + head.values, block, stage, sums);
    if (keeps_softmax) {
      total = shrunk(total, factors[item]);
#pragma unroll 16
      for (uint row = 0; row < kAttentionBlock; ++row) total += weights[row * WEIGHT_PITCH + item];
    }
  }
  const bool is_last = args.hop + 1 == args.spans;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (keeps_softmax) {
    if (is_last) total = final_total(total, own + 4 * item, args);
    factors[item] = is_last ? reciprocal(total) : splat(1);
    if (exists(args, 0, own + 4 * item)) {
      const float4 kept = is_last ? log_total(largest[item], total) : largest[item];
      store(checked_and_floored(kept, status), largests, head.statistics + own + 4 * item);
      store(total, totals, head.statistics + own + 4 * item);
    }
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  shrink_sums(factors, sums);
  Word magnitudes = splat_word(0);
  store_sums(args, sums, outputs + head.outputs, own, &magnitudes);
  flag_if_not_finite(magnitudes, status);
}
#else
// A statistic of the query in row i of a work-item.
static inline float4 of_query(Attention args, global const float* statistics, uint block, uint i) {
  return splat(part_of(quad_at(args, statistics, 0, block + other_row(i / 4 * 4)), i % 4));
}

static inline local float4* weight_at(local float4* weights, uint i, uint j) {
  return weights + other_row(i) * WEIGHT_PITCH + own_quad(j);
}

// Transposes `weights` in place. All work-items must have written theirs.
static inline void transpose_weights(local float4* weights) {
  float4 rows[OTHER_ROWS][2];
#pragma unroll
  for (uint n = 0; n < 2 * OTHER_ROWS; ++n) rows[n / 2][n % 2] = *weight_at(weights, n / 2, n % 2);
  barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
  for (uint n = 0; n < OTHER_ROWS / 2; ++n) {
    const uint i = n / 2 * 4;
    const uint j = n % 2;
    local float4* first = weights + 4 * own_quad(j) * WEIGHT_PITCH + other_row(i) / 4;
    first[0] = (float4)(rows[i][j].x, rows[i + 1][j].x, rows[i + 2][j].x, rows[i + 3][j].x);
    first[WEIGHT_PITCH] = (float4)(rows[i][j].y, rows[i + 1][j].y, rows[i + 2][j].y, rows[i + 3][j].y);
    first[2 * WEIGHT_PITCH] = (float4)(rows[i][j].z, rows[i + 1][j].z, rows[i + 2][j].z, rows[i + 3][j].z);
    first[3 * WEIGHT_PITCH] = (float4)(rows[i][j].w, rows[i + 1][j].w, rows[i + 2][j].w, rows[i + 3][j].w);
  }
}

// A work-group owns a span of keys, one block after another. It alone meets its span of queries in this hop, so it
// adds to their sums too, and computes each weight only once.
kernel __attribute__((reqd_work_group_size(ITEMS, 1, 1))) void tiled(
    Launch launch, Attention args, global Status* status, global const float* restrict operands,
    global const float* restrict log_totals, global const float* restrict output_products,
    global const float* restrict gradient, global float* out) {
  local float4 stage[STAGE_QUADS];
  local float4 weights[kAttentionBlock * WEIGHT_PITCH];
  const uint number = launch.first + get_group_id(0);
  const Head head = head_at(number % args.all_heads, args);
  const Span keys = span_at(number / args.all_heads, args);
  global const float* of_outputs = gradient + head.outputs;
  Word magnitudes = splat_word(0);
  for (uint own = keys.first; own < keys.end; own += kAttentionBlock) {
    const Span queries = visible_part(span_met(own, true, args), own, kAttentionBlock, kAttentionBlock, true, args);
    if (queries.first >= queries.end) break;
    float4 key_sums[HEAD_ROWS][2];
    float4 value_sums[HEAD_ROWS][2];
    load_sums(args, out + head.keys, own, args.hop == 0, key_sums);
    load_sums(args, out + head.values, own, args.hop == 0, value_sums);
    for (uint block = queries.first; block < queries.end; block += kAttentionBlock) {
      float4 products[OTHER_ROWS][2];
      multiply_blocks(args, operands + head.keys, own, operands + head.queries, block, stage, products);
#pragma unroll
      for (uint n = 0; n < 2 * OTHER_ROWS; ++n) {
        const Visible visible = visible_from(own + 4 * own_quad(n % 2), true, args);
        *weight_at(weights, n / 2, n % 2) =
            power_of_two(masked(products[n / 2][n % 2], block + other_row(n / 2), visible) -
                         of_query(args, log_totals + head.statistics, block, n / 2));
      }
      add_block(args, weights, of_outputs, block, stage, value_sums);
      multiply_blocks(args, operands + head.values, own, of_outputs, block, stage, products);
#pragma unroll
      for (uint n = 0; n < 2 * OTHER_ROWS; ++n) {
        local float4* weight = weight_at(weights, n / 2, n % 2);
        *weight = score_gradient(*weight, products[n / 2][n % 2],
                                 of_query(args, output_products + head.statistics, block, n / 2));
      }
      add_block(args, weights, operands + head.queries, block, stage, key_sums);
      transpose_weights(weights);
      float4 query_sums[HEAD_ROWS][2];
      load_sums(args, out + head.queries, block, args.hop == 0 && own == keys.first, query_sums);
      add_block(args, weights, operands + head.keys, own, stage, query_sums);
      store_sums(args, query_sums, out + head.queries, block, &magnitudes);
    }
    store_sums(args, key_sums, out + head.keys, own, &magnitudes);
    store_sums(args, value_sums, out + head.values, own, &magnitudes);
  }
  flag_if_not_finite(magnitudes, status);
}
#endif
