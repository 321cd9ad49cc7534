// Attention in bytes on NVIDIA's tensor cores, in one hop, with the bits of byte_attention.cl.
//
// Defines  BACKWARD: 0 or 1. STEPS: a head's channels over 32. ROLES: 2 if the work-groups that make the keys'
//          gradients make the values' too, and else 3. LANES is 16.
// Warps    A work-group owns a block of positions, and each warp 16 of them. A warp's group g has the upper row, which
//          is position 2g, and the lower row after it. Of a block of others, member t meets 8t to 8t + 7 and the same
//          from 32 on. Those are one Real. Exact sums may take their terms in any order, and in this one a product's
//          result is the next product's operand as it lies.
// Sums     A Real of sums has 32 channels: in each quad two channels of the upper row, and then the same of the lower.
#define ITEMS 128

typedef struct {
  Real upper;
  Real lower;
} Rows;

typedef struct {
  uint4 of_step[STEPS];
} OwnVectors;

typedef struct {
  Real of_step[STEPS];
} Sums;

// What a work-group needs of one block of the others, in local memory. A row of quads is longer than the block, so that
// a warp's reads have no bank conflict. If two stages fit, the next is copied while the warps work on the last.
#define QUAD_PITCH (kAttentionBlock / 4 + 2)
#define BUFFERS (STEPS <= 2 ? 2 : 1)
typedef struct {
  uint4 quads[1 + BACKWARD][8 * STEPS * QUAD_PITCH];
  uint4 lines[1 + BACKWARD][ITEMS * STEPS];
  uint4 numbers[2 + 2 * BACKWARD][kAttentionBlock / 4];
} Stage;

INLINE void stage_quads(ByteAttention args, global const float* quads, uint block, local uint4* to) {
#pragma unroll
  for (uint step = 0; step < STEPS; ++step) {
    const uint word = 8 * step + get_local_id(0) / 16;
    const uint quad = get_local_id(0) % 16;
    start_copy(local_address(to + word * QUAD_PITCH + quad), quads + (word * args.padded + block + 4 * quad), 0);
  }
}

INLINE void stage_lines(global const float* lines, uint block, local uint4* to) {
#pragma unroll
  for (uint step = 0; step < STEPS; ++step) {
    const uint quad = ITEMS * step + get_local_id(0);
    start_copy(local_address(to + quad), lines + (8 * STEPS * block + 4 * quad), 0);
  }
}

INLINE void stage_numbers(global const float* numbers, uint block, local uint4* to) {
  if (get_local_id(0) < kAttentionBlock / 4)
    start_copy(local_address(to + get_local_id(0)), numbers + (block + 4 * get_local_id(0)), 0);
}

// Waits until a block's stage has been copied. `copy(block, stage)` starts the copies.
#define AWAIT_STAGE(copy, block, first, end, stages)                          \
  if (BUFFERS == 1 || block == first) {                                       \
    if (block != first) barrier(CLK_LOCAL_MEM_FENCE);                         \
    copy(block, stage_of(block, stages));                                     \
  }                                                                           \
  wait_for_all_copies();                                                      \
  barrier(CLK_LOCAL_MEM_FENCE);                                               \
  if (BUFFERS == 2 && block + kAttentionBlock < end) {                        \
    copy(block + kAttentionBlock, stage_of(block + kAttentionBlock, stages)); \
  }

INLINE local Stage* stage_of(uint block, local Stage* stages) { return stages + block / kAttentionBlock % BUFFERS; }

// A number for each row, laid out as the sums are.
INLINE Real by_row(float upper, float lower) {
  const float4 quad = (float4)(upper, upper, lower, lower);
  return (Real)(quad, quad, quad, quad);
}

INLINE Rows of_own(global const float* restrict numbers, uint own) {
  const float2 both = *(global const float2*)(numbers + own);
  const Rows rows = {splat(both.x), splat(both.y)};
  return rows;
}

INLINE Rows of_others(local const uint4* numbers) {
  local const uint4* own = numbers + 2 * own_member();
  const Real all = from_bits((Word)(own[0], own[1], own[8], own[9]));
  const Rows rows = {all, all};
  return rows;
}

INLINE float largest_in_row(Real values) {
  const float8 eight = fmax(values.lo, values.hi);
  const float4 four = fmax(eight.lo, eight.hi);
  const float own = fmax(fmax(four.x, four.y), fmax(four.z, four.w));
  const float pair = fmax(own, as_float(exchanged_with(as_uint(own), 1)));
  return fmax(pair, as_float(exchanged_with(as_uint(pair), 2)));
}

INLINE uint total_of_row(Word values) {
  const uint8 eight = values.lo + values.hi;
  const uint4 four = eight.lo + eight.hi;
  return total_of_group(four.x + four.y + four.z + four.w);
}

INLINE OwnVectors own_vectors(ByteAttention args, global const float* restrict quads, uint own) {
  OwnVectors vectors;
#pragma unroll
  for (uint step = 0; step < STEPS; ++step) {
    global const float* first = quads + (8 * step + own_member()) * args.padded + own;
    vectors.of_step[step] = (uint4)(*(global const uint2*)first, *(global const uint2*)(first + 4 * args.padded));
  }
  return vectors;
}

// Sums start at the bits of ROUNDER, so one subtraction makes floats of them.
INLINE float16 products_with_32(OwnVectors own, local const uint4* quads) {
  uint4 a = as_uint(ROUNDER), b = a, c = a, d = a;
#pragma unroll
  for (uint step = 0; step < STEPS; ++step) {
    const uint4 low = quads[(8 * step + own_member()) * QUAD_PITCH + own_group()];
    const uint4 high = quads[(8 * step + own_member() + 4) * QUAD_PITCH + own_group()];
    a = add_matrix_product(own.of_step[step], (uint2)(low.x, high.x), a);
    b = add_matrix_product(own.of_step[step], (uint2)(low.y, high.y), b);
    c = add_matrix_product(own.of_step[step], (uint2)(low.z, high.z), c);
    d = add_matrix_product(own.of_step[step], (uint2)(low.w, high.w), d);
  }
  return as_float16((uint16)(a, b, c, d).s048c159d26ae37bf) - ROUNDER;
}

INLINE Rows products_with_block(OwnVectors own, local const uint4* quads) {
  const float16 first = products_with_32(own, quads);
  const float16 second = products_with_32(own, quads + 8);
  const Rows rows = {(Real)(first.lo, second.lo), (Real)(first.hi, second.hi)};
  return rows;
}

// Most blocks are seen whole.
INLINE Rows where_seen(Rows values, float otherwise, bool owns_keys, uint own, uint block, ByteAttention args) {
  const uint own_block = own / kAttentionBlock * kAttentionBlock;
  if ((args.is_causal == 0 || block != own_block) &&
      (owns_keys ? own_block : block) + kAttentionBlock <= args.positions)
    return values;
  const Word others = block + 8 * own_member() + (Word)(0, 1, 2, 3, 4, 5, 6, 7, 32, 33, 34, 35, 36, 37, 38, 39);
  const Word upper = own;
  const Word lower = own + 1;
  const Rows rows = {
      if_seen(values.upper, splat(otherwise), owns_keys ? others : upper, owns_keys ? upper : others, args),
      if_seen(values.lower, splat(otherwise), owns_keys ? others : lower, owns_keys ? lower : others, args)};
  return rows;
}

INLINE uint4 low_bytes(Word words) {
  return (uint4)(low_bytes_of(words.s0123), low_bytes_of(words.s4567), low_bytes_of(words.s89ab),
                 low_bytes_of(words.scdef));
}

// For 8 channels. `weights` are those of the block's two halves.
INLINE uint4 weighted_sums(uint8 weights, bool are_signed, local const uint2* line) {
  const uint2 first = line[0];
  const uint2 second = line[ITEMS * STEPS];
  const uint4 start = as_uint(ROUNDER);
  return are_signed ? add_matrix_product(weights.hi, second, add_matrix_product(weights.lo, first, start))
                    : add_unsigned_product(weights.hi, second, add_unsigned_product(weights.lo, first, start));
}

INLINE Sums with_weighted(Rows weights, bool are_signed, local const uint4* lines, Sums sums) {
  const WeightScale scale =
      weight_scale(by_row(largest_in_row(fabs(weights.upper)), largest_in_row(fabs(weights.lower))), are_signed);
  const uint4 upper = low_bytes(weight_byte(weights.upper, splat(scale.factor.s0)));
  const uint4 lower = low_bytes(weight_byte(weights.lower, splat(scale.factor.s2)));
  const uint8 bytes = (uint8)(upper, lower).s04152637;
#pragma unroll
  for (uint step = 0; step < STEPS; ++step) {
    local const uint2* line = (local const uint2*)lines + 128 * step + get_local_id(0) % 32;
    const Word whole = (Word)(weighted_sums(bytes, are_signed, line), weighted_sums(bytes, are_signed, line + 32),
                              weighted_sums(bytes, are_signed, line + 64), weighted_sums(bytes, are_signed, line + 96));
    sums.of_step[step] = fma(from_bits(whole) - ROUNDER, scale.scale, sums.of_step[step]);
  }
  return sums;
}

// The two rows are neighbours, so a channel's halves make one word.
INLINE void store_channels(ByteAttention args, float4 values, uint channel, Batch out) {
  if (channel < args.head_size) *(global uint*)(out + channel * args.pitch) = pair_of_halves(values.xz);
  if (channel + 1 < args.head_size) *(global uint*)(out + (channel + 1) * args.pitch) = pair_of_halves(values.yw);
}

INLINE void store_sums(ByteAttention args, Sums sums, Real factor, uint own, Batch out, global Status* status) {
  if (own >= args.places) return;
  Word largest = splat_word(0);
#pragma unroll
  for (uint step = 0; step < STEPS; ++step) {
    const Real values = sums.of_step[step] * factor;
    largest = max(largest, magnitude_bits(values));
    const Real stored = floored(values);
    const uint channel = 32 * step + 2 * own_member();
    store_channels(args, stored.s0123, channel, out + own);
    store_channels(args, stored.s4567, channel + 8, out + own);
    store_channels(args, stored.s89ab, channel + 16, out + own);
    store_channels(args, stored.scdef, channel + 24, out + own);
  }
  flag_if_not_finite(largest, status);
}

// Under a causal mask, the blocks with the most work come first.
INLINE uint own_position(uint rank, bool owns_keys, ByteAttention args) {
  const uint block = owns_keys ? rank * kAttentionBlock : args.padded - (rank + 1) * kAttentionBlock;
  return block + get_local_id(0) / 32 * 16 + 2 * own_group();
}

#if !BACKWARD
kernel __attribute__((reqd_work_group_size(ITEMS, 1, 1))) void tiled(
    Launch launch, ByteAttention args, global Status* status, global const float* restrict records,
    global float* carried, global float* restrict log_totals, Batch APART outputs) {
  const uint number = launch.first + get_group_id(0);
  const uint head = rest_of(number, args.all_heads);
  const uint own = own_position(quotient(number, args.all_heads), false, args);
  const Record queries = record_at(kOfQueries, head, args);
  const Record keys = record_at(kOfKeys, head, args);
  const Record values = record_at(kOfValues, head, args);
  const OwnVectors vectors = own_vectors(args, records + queries.quads, own);
  const Rows query_scales = of_own(records + queries.scales, own);
  local Stage stages[BUFFERS];
  const uint end = args.is_causal != 0 ? own / kAttentionBlock * kAttentionBlock + 1 : args.padded;
  Sums sums = {0};
  Real exponent = splat(LEAST_EXPONENT);
  Real total = splat(0);
#define COPY(block, stage)                                           \
  stage_quads(args, records + keys.quads, block, (stage)->quads[0]); \
  stage_lines(records + values.lines, block, (stage)->lines[0]);     \
  stage_numbers(records + keys.scales, block, (stage)->numbers[0]);  \
  stage_numbers(records + values.scales, block, (stage)->numbers[1])
#pragma unroll 1
  for (uint block = 0; block < end; block += kAttentionBlock) {
    AWAIT_STAGE(COPY, block, 0, end, stages)
    local const Stage* stage = stage_of(block, stages);
    Rows rows = products_with_block(vectors, stage->quads[0]);
    const Real key_scales = of_others(stage->numbers[0]).upper;
    rows.upper *= key_scales;
    rows.lower *= key_scales;
    const Rows seen = where_seen(rows, -0x1p127F, false, own, block, args);
    const Real before = by_row(exponent.s0, exponent.s2);
    exponent = raised_exponent(before, by_row(largest_in_row(seen.upper), largest_in_row(seen.lower)),
                               by_row(query_scales.upper.s0, query_scales.lower.s0));
    if (block != 0 && (exponent.s0 > before.s0 || exponent.s2 > before.s2)) {
      total = shrunk_if_raised(total, before, exponent);
#pragma unroll
      for (uint step = 0; step < STEPS; ++step)
        sums.of_step[step] = shrunk_if_raised(sums.of_step[step], before, exponent);
    }
    rows.upper = rough_power_of_two(fma(seen.upper, query_scales.upper, splat(-exponent.s0)));
    rows.lower = rough_power_of_two(fma(seen.lower, query_scales.lower, splat(-exponent.s2)));
    rows = where_seen(rows, 0, false, own, block, args);
    const Real counts =
        by_row(as_float(total_of_row(counted(rows.upper))), as_float(total_of_row(counted(rows.lower))));
    total = with_block_total(by_row(total.s0, total.s2), bits_of(counts));
    const Real value_scales = of_others(stage->numbers[1]).upper;
    rows.upper *= value_scales;
    rows.lower *= value_scales;
    sums = with_weighted(rows, false, stage->lines[0], sums);
  }
  total = by_row(total.s0, total.s2);
  const Real log_total = log_of_total(by_row(exponent.s0, exponent.s2), total, status);
  if (own_member() == 0) *(global float2*)(log_totals + head * args.padded + own) = log_total.s02;
  store_sums(args, sums, reciprocal(total), own, outputs + start_in_outputs(head, args), status);
}
#else
// The numbers of the weights' formula. The first four are the queries', and the others the keys'.
enum { kQueryScale, kGradientScale, kOutputProduct, kLogTotal, kKeyScale, kValueScale, kNumbers };

typedef struct {
  global const float* quads[2];  // for the scores, and for do.v
  global const float* lines[2];  // likewise
  global const float* numbers[kNumbers];
} Side;

INLINE void stage_side(ByteAttention args, Side side, uint role, bool makes_values, uint block, local Stage* stage) {
  stage_quads(args, side.quads[0], block, stage->quads[0]);
  if (role != kOfValues) stage_quads(args, side.quads[1], block, stage->quads[1]);
  if (role != kOfValues) stage_lines(side.lines[0], block, stage->lines[0]);
  if (makes_values) stage_lines(side.lines[1], block, stage->lines[1]);
#pragma unroll
  for (uint i = 0; i < kNumbers; ++i) {
    if ((i < kKeyScale) == owns_keys_in(role)) stage_numbers(side.numbers[i], block, stage->numbers[i % kKeyScale]);
  }
}

INLINE void make_gradients(uint role, uint head, uint rank, ByteAttention args, global Status* status,
                           global const float* restrict records, global const float* restrict log_totals,
                           global const float* restrict of_gradients, Batch out, local Stage* stages) {
  const bool owns_keys = owns_keys_in(role);
  const bool makes_values = role == ROLES - 1;
  const uint own = own_position(rank, owns_keys, args);
  const Record queries = record_at(kOfQueries, head, args);
  const Record keys = record_at(kOfKeys, head, args);
  const Record values = record_at(kOfValues, head, args);
  const Record gradients = record_at(0, head, args);
  const OwnVectors scored = own_vectors(args, records + (owns_keys ? keys.quads : queries.quads), own);
  const OwnVectors paired = own_vectors(args, owns_keys ? records + values.quads : of_gradients + gradients.quads, own);
  const Side others = {{records + (owns_keys ? queries.quads : keys.quads),
                        owns_keys ? of_gradients + gradients.quads : records + values.quads},
                       {records + (owns_keys ? queries.lines : keys.lines), of_gradients + gradients.lines},
                       {records + queries.scales, of_gradients + gradients.scales, of_gradients + gradients.products,
                        log_totals + head * args.padded, records + keys.scales, records + values.scales}};
  const uint own_block = own / kAttentionBlock * kAttentionBlock;
  const uint first = args.is_causal != 0 && owns_keys ? own_block : 0;
  const uint end = args.is_causal != 0 && !owns_keys ? own_block + 1 : args.padded;
  Sums sums = {0};
  Sums of_values = {0};
#define COPY(block, stage) stage_side(args, others, role, makes_values, block, stage)
#define NUMBER(i) \
  ((i < kKeyScale) == owns_keys ? of_others(stage->numbers[i % kKeyScale]) : of_own(others.numbers[i], own))
#define POWERS(row) rough_power_of_two(fma(scores.row* key_scale.row, query_scale.row, -log_total.row))
#define WEIGHTS(role, row)                                                                                 \
  gradient_weight(role, powers.row, products.row, value_scale.row, gradient_scale.row, output_product.row, \
                  owns_keys ? query_scale.row : key_scale.row)
#pragma unroll 1
  for (uint block = first; block < end; block += kAttentionBlock) {
    AWAIT_STAGE(COPY, block, first, end, stages)
    local const Stage* stage = stage_of(block, stages);
    const Rows scores = products_with_block(scored, stage->quads[0]);
    const Rows query_scale = NUMBER(kQueryScale), key_scale = NUMBER(kKeyScale), log_total = NUMBER(kLogTotal);
    const Rows powers = {POWERS(upper), POWERS(lower)};
    const Rows products = role == kOfValues ? scores : products_with_block(paired, stage->quads[1]);
    const Rows value_scale = NUMBER(kValueScale), gradient_scale = NUMBER(kGradientScale),
               output_product = NUMBER(kOutputProduct);
    if (role != kOfValues) {
      const Rows weights = {WEIGHTS(role, upper), WEIGHTS(role, lower)};
      sums = with_weighted(where_seen(weights, 0, owns_keys, own, block, args), true, stage->lines[0], sums);
    }
    if (makes_values) {
      const Rows weights = {WEIGHTS(kOfValues, upper), WEIGHTS(kOfValues, lower)};
      of_values = with_weighted(where_seen(weights, 0, owns_keys, own, block, args), false, stage->lines[1], of_values);
    }
  }
  if (role != kOfValues)
    store_sums(args, sums, splat(gradient_factor(role, args)), own, out + start_in_operands(role, head, args), status);
  if (makes_values) store_sums(args, of_values, splat(1), own, out + start_in_operands(kOfValues, head, args), status);
}

// Each branch passes a constant role, so that the inlined loop has no test of it.
kernel __attribute__((reqd_work_group_size(ITEMS, 1, 1))) void tiled(Launch launch, ByteAttention args,
                                                                     global Status* status,
                                                                     global const float* restrict records,
                                                                     global const float* restrict log_totals,
                                                                     global const float* restrict of_gradients,
                                                                     global float* carried, Batch APART out) {
  const uint number = launch.first + get_group_id(0);
  const uint head = rest_of(number, args.all_heads);
  const uint role = quotient(number, args.all_heads) % ROLES;
  const uint rank = quotient(number, args.all_heads) / ROLES;
  local Stage stages[BUFFERS];
  if (role == kOfQueries) {
    make_gradients(kOfQueries, head, rank, args, status, records, log_totals, of_gradients, out, stages);
  } else if (ROLES == 2 || role == kOfKeys) {
    make_gradients(kOfKeys, head, rank, args, status, records, log_totals, of_gradients, out, stages);
  } else {
    make_gradients(kOfValues, head, rank, args, status, records, log_totals, of_gradients, out, stages);
  }
}
#endif
