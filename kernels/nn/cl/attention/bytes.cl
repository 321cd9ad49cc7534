// The formulas of attention in bytes, which byte_attention.cl and attention_mma.cl share.
//
// Operands  Each query, key, value and output's gradient of a head is rounded to bytes, with a scale of its own. A
//           query's scale also has the factor log2(e) / sqrt(head size), so that the softmax takes powers of two.
// Sums      Each is of weights times one operand's vectors, over the other positions. A vector's scale moves into its
//           weight, and the weights of each block are rounded to bytes in turn. So a block's sum is a whole number,
//           whatever its order, and no later position changes a bit of an earlier one.
// Roles     With p = 2^(q.k - L) and ds = p (do.v - do.o), the output is the sum of p v. The gradients of the queries,
//           the keys and the values are the sums of ds k, of ds q, and of p do.

enum { kOfQueries, kOfKeys, kOfValues };

// Adding it to a small number leaves the nearest whole one in the low bits.
#define ROUNDER 0x1.8p23F
#define LEAST_EXPONENT (-0x1p21F)

// Where the parts of one head's record begin, in words. The bytes lie there twice.
typedef struct {
  uint quads;     // [word of four channels][position]
  uint lines;     // [position / 32][channel][position % 32], as bytes
  uint scales;    // [position]
  uint products;  // [position]: do.o, in a gradient's record
} Record;

// The queries' records come first, and then the keys' and the values'. The gradients' have a buffer of their own.
static inline Record record_at(uint operand, uint head, ByteAttention args) {
  const uint size = args.words * args.padded;
  const uint first = (operand * args.all_heads.value + head) * (2 * size + 2 * args.padded);
  const Record record = {first, first + size, first + 2 * size, first + 2 * size + args.padded};
  return record;
}

// In words from the start of the lines. The position is a multiple of 4.
static inline uint word_of_line(uint channel, uint position, ByteAttention args) {
  return (position / 32 * 4 * args.words + channel) * 8 + position % 32 / 4;
}

// Where a head's first channel begins in a batch of outputs, or in one of queries, keys and values.
static inline uint start_in_outputs(uint head, ByteAttention args) {
  return quotient(head, args.heads) * args.outputs_stride + rest_of(head, args.heads) * args.head_size * args.pitch;
}
static inline uint start_in_operands(uint operand, uint head, ByteAttention args) {
  return quotient(head, args.heads) * args.operands_stride +
         (operand * args.heads.value + rest_of(head, args.heads)) * args.head_size * args.pitch;
}

static inline Word signed_byte(Word words, uint i) { return ((words >> 8 * i & 0xFFU) ^ 0x80U) - 0x80U; }

static inline bool owns_keys_in(uint role) { return role == kOfKeys || role == kOfValues; }

// A query that is padding sees the keys like any other, and has no gradient. A key that is padding is never seen.
static inline Real if_seen(Real value, Real otherwise, Word queries, Word keys, ByteAttention args) {
  const Word end = args.is_causal != 0 ? queries + 1U : splat_word(args.positions);
  return keys < end ? (keys < splat_word(args.positions) ? value : otherwise) : otherwise;
}

// 2^x for x up to 30, to one part in 10,000. Anything below -30 counts as -30.
static inline Real rough_power_of_two(Real x) {
  const Real bounded = LARGER_NUMBER(x, splat(-30));
  const Real shifted = bounded + ROUNDER;
  const Real r = bounded - (shifted - ROUNDER);
  const Real series = fma(r, fma(r, fma(r, splat(0.0550089311F), splat(0.242210968F)), splat(0.693282932F)), splat(1));
  return from_bits(bits_of(series) + (bits_of(shifted) << 23));
}

// The online softmax takes off each score the whole number nearest to the query's largest so far.
static inline Real raised_exponent(Real exponent, Real largest_product, Real query_scale) {
  return larger(exponent, fma(largest_product, query_scale, splat(ROUNDER)) - ROUNDER);
}

static inline Real shrunk_if_raised(Real sum, Real before, Real after) {
  return after > before ? times(sum, power_of_two(before - after)) : sum;
}

// A power in units of 2^-16, plus the bits of 128. Whole numbers make their total independent of its order.
static inline Word counted(Real power) { return bits_of(power + 128.0F); }
static inline Real with_block_total(Real total, Word counts) {
  return fma(to_real(counts - kAttentionBlock * 0x43000000U), splat(0x1p-16F), total);
}

// L. Scores of 2^21 or more have left the rounder's range, and count as infinite.
static inline Real log_of_total(Real exponent, Real total, global Status* status) {
  flag_if_not_finite(magnitude_bits(exponent * 0x1p107F), status);
  return floored(fma(logarithm(total), splat(1.44269504F), exponent));
}

// The weight, backward. `product` is do.v in whole numbers.
static inline Real gradient_weight(uint role, Real power, Real product, Real value_scale, Real gradient_scale,
                                   Real output_product, Real scale_of_other) {
  if (role == kOfValues) return power * gradient_scale;
  return power * scale_of_other * fma(product * value_scale, gradient_scale, -output_product);
}

// How a block's weights become bytes: up to 255 if none can be negative, and else within +-127. Those of a block that
// has none above 2^-60 are 0, so that no result depends on a subnormal.
typedef struct {
  Real factor;
  Real scale;
} WeightScale;

static inline WeightScale weight_scale(Real largest, bool are_signed) {
  const Real factor = reciprocal(larger(largest, splat(0x1p-60F))) * (are_signed ? 127.0F : 255.0F);
  const WeightScale both = {largest < 0x1p-60F ? splat(0) : factor,
                            largest < 0x1p-60F ? splat(0) : largest * (are_signed ? 1.0F / 127 : 1.0F / 255)};
  return both;
}

// In the low byte.
static inline Word weight_byte(Real weight, Real factor) { return bits_of(fma(weight, factor, splat(ROUNDER))); }

// The keys' gradients are sums of queries, whose scales hold log2(e) already.
static inline float gradient_factor(uint role, ByteAttention args) {
  return role == kOfQueries ? args.query_factor : role == kOfKeys ? 0.693147181F : 1.0F;
}
