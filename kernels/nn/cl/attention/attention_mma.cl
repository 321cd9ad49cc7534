// Attention in bytes on NVIDIA's tensor cores, in one hop, with the bits of byte_attention.cl. It needs no local
// memory.
//
// Defines  BACKWARD: 0 or 1. STEPS: a head's channels over 32. LANES is 16.
// Warps    A work-group owns a block of positions, and each warp 16 of them. Its group g has the positions 2g and 2g +
// 1,
//          which are called the upper and the lower row. Of a block of others, member t meets 8t to 8t + 7 and the same
//          from 32 on. Those are one Real. Exact sums may take their terms in any order, and in this one a product's
//          result is the next product's operand as it lies.
// Sums     A Real of sums has 32 channels: in each quad two channels of the upper row, and then the same of the lower.
#define ITEMS 128
#define INLINE __attribute__((always_inline)) static inline

INLINE uint own_group(void) { return get_local_id(0) % 32 / 4; }
INLINE uint own_member(void) { return get_local_id(0) % 4; }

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

INLINE Rows of_others(global const float* restrict numbers, uint block) {
  global const float4* quads = (global const float4*)(numbers + block + 8 * own_member());
  const Real all = (Real)(quads[0], quads[1], quads[8], quads[9]);
  const Rows rows = {all, all};
  return rows;
}

INLINE Rows of_side(global const float* restrict numbers, bool is_own, uint own, uint block) {
  return is_own ? of_own(numbers, own) : of_others(numbers, block);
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
  const uint own = four.x + four.y + four.z + four.w;
  const uint pair = own + exchanged_with(own, 1);
  return pair + exchanged_with(pair, 2);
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
INLINE float16 products_with_32(ByteAttention args, OwnVectors own, global const float* restrict quads) {
  uint4 a = as_uint(ROUNDER), b = a, c = a, d = a;
#pragma unroll
  for (uint step = 0; step < STEPS; ++step) {
    global const float* first = quads + (8 * step + own_member()) * args.padded + 4 * own_group();
    const uint4 low = *(global const uint4*)first;
    const uint4 high = *(global const uint4*)(first + 4 * args.padded);
    a = add_matrix_product(own.of_step[step], (uint2)(low.x, high.x), a);
    b = add_matrix_product(own.of_step[step], (uint2)(low.y, high.y), b);
    c = add_matrix_product(own.of_step[step], (uint2)(low.z, high.z), c);
    d = add_matrix_product(own.of_step[step], (uint2)(low.w, high.w), d);
  }
  return as_float16((uint16)(a, b, c, d).s048c159d26ae37bf) - ROUNDER;
}

INLINE Rows products_with_block(ByteAttention args, OwnVectors own, global const float* restrict quads, uint block) {
  const float16 first = products_with_32(args, own, quads + block);
  const float16 second = products_with_32(args, own, quads + block + 32);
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
INLINE uint4 weighted_sums(ByteAttention args, uint8 weights, bool are_signed, global const float* restrict line) {
  const uint2 first = *(global const uint2*)line;
  const uint2 second = *(global const uint2*)(line + word_of_line(0, 32, args));
  const uint4 start = as_uint(ROUNDER);
  return are_signed ? add_matrix_product(weights.hi, second, add_matrix_product(weights.lo, first, start))
                    : add_unsigned_product(weights.hi, second, add_unsigned_product(weights.lo, first, start));
}

INLINE Sums with_weighted(ByteAttention args, Rows weights, bool are_signed, global const float* restrict lines,
                          uint block, Sums sums) {
  const WeightScale scale =
      weight_scale(by_row(largest_in_row(fabs(weights.upper)), largest_in_row(fabs(weights.lower))), are_signed);
  const uint4 upper = low_bytes(weight_byte(weights.upper, splat(scale.factor.s0)));
  const uint4 lower = low_bytes(weight_byte(weights.lower, splat(scale.factor.s2)));
  const uint8 bytes = (uint8)(upper, lower).s04152637;
#pragma unroll
  for (uint step = 0; step < STEPS; ++step) {
    global const float* line = lines + word_of_line(32 * step + own_group(), block + 8 * own_member(), args);
    const Word whole =
        (Word)(weighted_sums(args, bytes, are_signed, line), weighted_sums(args, bytes, are_signed, line + 64),
               weighted_sums(args, bytes, are_signed, line + 128), weighted_sums(args, bytes, are_signed, line + 192));
    sums.of_step[step] = fma(from_bits(whole) - ROUNDER, scale.scale, sums.of_step[step]);
  }
  return sums;
}

// The two rows are neighbours, so a channel's halves make one word.
INLINE void store_channels(ByteAttention args, uint4 halves, uint channel, Batch out) {
  const uint2 words = halves.xy >> 16 | (halves.zw & 0xFFFF0000U);
  if (channel < args.head_size) *(global uint*)(out + channel * args.pitch) = words.x;
  if (channel + 1 < args.head_size) *(global uint*)(out + (channel + 1) * args.pitch) = words.y;
}

INLINE void store_sums(ByteAttention args, Sums sums, Real factor, uint own, Batch out, global Status* status) {
  if (own >= args.places) return;
  Word largest = splat_word(0);
#pragma unroll
  for (uint step = 0; step < STEPS; ++step) {
    const Real values = sums.of_step[step] * factor;
    largest = max(largest, magnitude_bits(values));
    const Word halves = bits_for_half(floored(values));
    const uint channel = 32 * step + 2 * own_member();
    store_channels(args, halves.s0123, channel, out + own);
    store_channels(args, halves.s4567, channel + 8, out + own);
    store_channels(args, halves.s89ab, channel + 16, out + own);
    store_channels(args, halves.scdef, channel + 24, out + own);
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
  Sums sums = {0};
  Real exponent = splat(LEAST_EXPONENT);
  Real total = splat(0);
#pragma unroll 1
  for (uint block = 0; block < (args.is_causal != 0 ? own + 1 : args.padded); block += kAttentionBlock) {
    Rows rows = products_with_block(args, vectors, records + keys.quads, block);
    const Real key_scales = of_others(records + keys.scales, block).upper;
    const Real value_scales = of_others(records + values.scales, block).upper;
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
    rows.upper *= value_scales;
    rows.lower *= value_scales;
    sums = with_weighted(args, rows, false, records + values.lines, block, sums);
  }
  total = by_row(total.s0, total.s2);
  const Real log_total = log_of_total(by_row(exponent.s0, exponent.s2), total, status);
  if (own_member() == 0) *(global float2*)(log_totals + head * args.padded + own) = log_total.s02;
  store_sums(args, sums, reciprocal(total), own, outputs + start_in_outputs(head, args), status);
}
#else
INLINE void make_gradients(uint role, uint head, uint rank, ByteAttention args, global Status* status,
                           global const float* restrict records, global const float* restrict log_totals,
                           global const float* restrict of_gradients, Batch out) {
  const bool owns_keys = owns_keys_in(role);
  const uint own = own_position(rank, owns_keys, args);
  const Record queries = record_at(kOfQueries, head, args);
  const Record keys = record_at(kOfKeys, head, args);
  const Record values = record_at(kOfValues, head, args);
  const Record gradients = record_at(0, head, args);
  const OwnVectors scored = own_vectors(args, records + (owns_keys ? keys.quads : queries.quads), own);
  const OwnVectors paired = own_vectors(args, owns_keys ? records + values.quads : of_gradients + gradients.quads, own);
  global const float* lines =
      role == kOfValues ? of_gradients + gradients.lines : records + (owns_keys ? queries.lines : keys.lines);
  const uint first = args.is_causal != 0 && owns_keys ? rank * kAttentionBlock : 0;
  const uint end = args.is_causal != 0 && !owns_keys ? own + 1 : args.padded;
  Sums sums = {0};
#pragma unroll 1
  for (uint block = first; block < end; block += kAttentionBlock) {
    const Rows scores = products_with_block(args, scored, records + (owns_keys ? queries.quads : keys.quads), block);
    Rows products = scores;
    if (role != kOfValues)
      products =
          products_with_block(args, paired, owns_keys ? of_gradients + gradients.quads : records + values.quads, block);
    const Rows query_scale = of_side(records + queries.scales, !owns_keys, own, block);
    const Rows key_scale = of_side(records + keys.scales, owns_keys, own, block);
    const Rows value_scale = of_side(records + values.scales, owns_keys, own, block);
    const Rows gradient_scale = of_side(of_gradients + gradients.scales, !owns_keys, own, block);
    const Rows output_product = of_side(of_gradients + gradients.products, !owns_keys, own, block);
    const Rows log_total = of_side(log_totals + head * args.padded, !owns_keys, own, block);
#define WEIGHTS(row)                                                                                         \
  gradient_weight(role, rough_power_of_two(fma(scores.row* key_scale.row, query_scale.row, -log_total.row)), \
                  products.row, value_scale.row, gradient_scale.row, output_product.row,                     \
                  owns_keys ? query_scale.row : key_scale.row)
    const Rows weights = {WEIGHTS(upper), WEIGHTS(lower)};
    sums =
        with_weighted(args, where_seen(weights, 0, owns_keys, own, block, args), role != kOfValues, lines, block, sums);
  }
  store_sums(args, sums, splat(gradient_factor(role, args)), own, out + start_in_operands(role, head, args), status);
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
  const uint role = quotient(number, args.all_heads) % 3;
  const uint rank = quotient(number, args.all_heads) / 3;
  if (role == kOfQueries) {
    make_gradients(kOfQueries, head, rank, args, status, records, log_totals, of_gradients, out);
  } else if (role == kOfKeys) {
    make_gradients(kOfKeys, head, rank, args, status, records, log_totals, of_gradients, out);
  } else {
    make_gradients(kOfValues, head, rank, args, status, records, log_totals, of_gradients, out);
  }
}
#endif
