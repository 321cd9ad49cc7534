// Attention in bytes, by the formulas of bytes.cl. A lane owns one position of one head.

// Adds the four products of each lane's bytes with those of one word.
static inline Word add_dots(Word own, float other, Word sum) {
#ifdef HAS_DOTS_OF
  return sum +
         __builtin_bit_cast(Word, dots_of(from_bits(own), from_bits(splat_word(__builtin_bit_cast(uint, other)))));
#elif defined(__NV_CL_C_VERSION) && NVIDIA_CAPABILITY >= 61 && LANES == 1
  __asm__("dp4a.s32.s32 %0, %1, %2, %0;" : "+r"(sum) : "r"(own), "r"(as_uint(other)));
  return sum;
#else
  const Word others = bits_of(splat(other));
  return sum + signed_byte(own, 0) * signed_byte(others, 0) + signed_byte(own, 1) * signed_byte(others, 1) +
         signed_byte(own, 2) * signed_byte(others, 2) + signed_byte(own, 3) * signed_byte(others, 3);
#endif
}

// The same for own bytes up to 255. Such a byte is twice its upper seven bits plus its lowest.
static inline Word add_dots_of_unsigned(Word own, float other, Word sum) {
  const Word upper = add_dots(own >> 1 & 0x7F7F7F7FU, other, splat_word(0));
  return add_dots(own & 0x01010101U, other, sum + upper + upper);
}

// A processor with VNNI multiplies unsigned bytes by signed ones. So if the own bytes have signs, it raises the others'
// by 128, and each sum must start at minus what others of 0 would give.
__attribute__((always_inline)) static inline Word add_own_dots(bool has_vnni, bool are_signed, Word own, float other,
                                                               Word sum) {
#ifdef HAS_UNSIGNED_DOTS
  const Word others = splat_word(__builtin_bit_cast(uint, other));
  if (has_vnni)
    return are_signed ? add_unsigned_dots(others ^ kRaisedBytes, own, sum) : add_unsigned_dots(own, others, sum);
#endif
  return are_signed ? add_dots(own, other, sum) : add_dots_of_unsigned(own, other, sum);
}

enum { kSumsAtOnce = 8 };

// Sum i is of `count` own words, and of the others' words at i * `apart`. Those come in runs of 8, `step` from one to
// the next and `leap` from run to run.
__attribute__((always_inline)) static inline void sum_dots(bool has_vnni, bool are_signed, const Word* own, uint count,
                                                           global const float* others, uint apart, uint step, uint leap,
                                                           Word start, Real* out) {
  Word sums[kSumsAtOnce];
  UNROLLED
  for (uint i = 0; i < kSumsAtOnce; ++i) sums[i] = start;  // NOLINT(modernize-loop-convert): OpenCL C has no other
  for (uint word = 0; word < count; ++word) {
    global const float* first = others + (word / 8 * leap + word % 8 * step);
    UNROLLED
    for (uint i = 0; i < kSumsAtOnce; ++i)
      sums[i] = add_own_dots(has_vnni, are_signed, own[word], (first + i * apart)[0], sums[i]);
  }
  UNROLLED
  for (uint i = 0; i < kSumsAtOnce; ++i) out[i] = from_signed(sums[i]);
}

// So many such sums, rounded up to a multiple of 8.
__attribute__((always_inline)) static inline void sum_all_dots(bool are_signed, const Word* own, uint count,
                                                               global const float* others, uint apart, uint step,
                                                               uint leap, uint sums, Real* out) {
  Word start = splat_word(0);
#ifdef HAS_UNSIGNED_DOTS
  if (HAS_UNSIGNED_DOTS) {
    for (uint word = 0; word < count; ++word) start -= add_own_dots(true, are_signed, own[word], 0, splat_word(0));
    for (uint i = 0; i < sums; i += kSumsAtOnce)
      sum_dots(true, are_signed, own, count, others + i * apart, apart, step, leap, start, out + i);
    return;
  }
#endif
  for (uint i = 0; i < sums; i += kSumsAtOnce)
    sum_dots(false, are_signed, own, count, others + i * apart, apart, step, leap, start, out + i);
}

// The products of the own vector with those of a block of the others, in whole numbers.
static inline void multiply_vectors(ByteAttention args, global const float* own, global const float* others,
                                    Real* products) {
  const uint words = (args.head_size + 3) / 4;
  Word bytes[kMostHeadSize / 4];
  for (uint word = 0; word < words; ++word) bytes[word] = bits_of(load(own, word * args.padded));
  sum_all_dots(true, bytes, words, others, 1, args.padded, 8 * args.padded, kAttentionBlock, products);
}

// Rounds a block's weights, and adds their products with the others' vectors to the sums.
static inline void add_weighted(ByteAttention args, const Real* weights, bool are_signed, global const float* lines,
                                Real* sums) {
  enum { kWords = kAttentionBlock / 4 };
  Word largest = splat_word(0);
  for (uint i = 0; i < kAttentionBlock; ++i) largest = max(largest, magnitude_bits(weights[i]));
  const WeightScale scale = weight_scale(from_bits(largest), are_signed);
  Word bytes[kWords];
  for (uint word = 0; word < kWords; ++word) {
    bytes[word] = splat_word(0);
    UNROLLED
    for (uint i = 0; i < 4; ++i) bytes[word] |= (weight_byte(weights[4 * word + i], scale.factor) & 0xFFU) << 8 * i;
  }
  Real totals[kMostHeadSize];
  const uint leap = word_of_line(0, 32, args);
  if (are_signed) {
    sum_all_dots(true, bytes, kWords, lines, 8, 1, leap, args.head_size, totals);
  } else {
    sum_all_dots(false, bytes, kWords, lines, 8, 1, leap, args.head_size, totals);
  }
  for (uint channel = 0; channel < args.head_size; ++channel)
    sums[channel] = fma(totals[channel], scale.scale, sums[channel]);
}

// Between hops a lane's sums rest in `carried`, unrounded: [row][lane].
static inline void resume_sums(ByteAttention args, uint rows, global const float* carried, Real* sums) {
  for (uint row = 0; row < rows; ++row)
    sums[row] = args.first_other == 0 ? splat(0) : load(carried, row * args.lanes.value);
}

static inline bool suspends_sums(ByteAttention args, uint rows, const Real* sums, global float* carried) {
  if (args.end_other == args.padded) return false;
  for (uint row = 0; row < rows; ++row) store(sums[row], carried, row * args.lanes.value);
  return true;
}

static inline void store_vector(ByteAttention args, const Real* sums, Real factor, uint own, Batch out,
                                global Status* status) {
  for (uint channel = 0; channel < (own < args.places ? args.head_size : 0); ++channel)
    store_batch(checked_and_floored(sums[channel] * factor, status), out, channel * args.pitch + own);
}

// After the sums come a query's total and its exponent.
VECTOR_KERNEL void attend_in_bytes(Launch launch, ByteAttention args, global Status* status,
                                   global const float* records, global float* carried, global float* log_totals,
                                   Batch outputs) {
  const uint at = first_lane(launch);
  if (at >= launch.end) return;
  const uint head = quotient(at, args.lanes);
  const uint own = args.is_window * status->pass.position + rest_of(at, args.lanes);
  const Record queries = record_at(kOfQueries, head, args);
  const Record keys = record_at(kOfKeys, head, args);
  const Record values = record_at(kOfValues, head, args);
  const Real query_scale = load(records, queries.scales + own);
  const uint rows = args.head_size + 2;
  global float* own_carried = carried + head * rows * args.lanes.value + rest_of(at, args.lanes);
  Real sums[kMostHeadSize + 2];
  resume_sums(args, rows, own_carried, sums);
  Real exponent = args.first_other == 0 ? splat(LEAST_EXPONENT) : sums[rows - 1];
  const uint end = args.is_causal != 0 ? min(args.end_other, own + LANES) : args.end_other;
  for (uint block = args.first_other; block < end; block += kAttentionBlock) {
    Real weights[kAttentionBlock];
    multiply_vectors(args, records + queries.quads + own, records + keys.quads + block, weights);
    Real largest = splat(-0x1p127F);
    for (uint i = 0; i < kAttentionBlock; ++i) {
      weights[i] *= records[keys.scales + block + i];
      largest = larger(largest, if_seen(weights[i], largest, count_from(own), splat_word(block + i), args));
    }
    const Real before = exponent;
    exponent = raised_exponent(before, largest, query_scale);
    if (any_at_least(exponent > before ? splat_word(1) : splat_word(0), 1)) {
      for (uint row = 0; row <= args.head_size; ++row) sums[row] = shrunk_if_raised(sums[row], before, exponent);
    }
    Word counts = splat_word(0);
    for (uint i = 0; i < kAttentionBlock; ++i) {
      const Real power = rough_power_of_two(fma(weights[i], query_scale, -exponent));
      counts += counted(if_seen(power, splat(0), count_from(own), splat_word(block + i), args));
      weights[i] =
          if_seen(power * records[values.scales + block + i], splat(0), count_from(own), splat_word(block + i), args);
    }
    sums[args.head_size] = with_block_total(sums[args.head_size], counts);
    add_weighted(args, weights, false, records + values.lines + word_of_line(0, block, args), sums);
  }
  sums[rows - 1] = exponent;
  if (suspends_sums(args, rows, sums, own_carried)) return;
  store(log_of_total(exponent, sums[args.head_size], status), log_totals, head * args.padded + own);
  store_vector(args, sums, reciprocal(sums[args.head_size]), own, outputs + start_in_outputs(head, args), status);
}

// One of a record's numbers: the own position's, or else another's.
static inline Real own_or_other(global const float* numbers, bool is_own, uint own, uint other) {
  return is_own ? load(numbers, own) : splat(numbers[other]);
}

static inline Real if_met(Real weight, bool owns_keys, uint own, uint other, ByteAttention args) {
  return owns_keys ? if_seen(weight, splat(0), splat_word(other), count_from(own), args)
                   : if_seen(weight, splat(0), count_from(own), splat_word(other), args);
}

// A third of the lanes make the gradients of the queries, a third those of the keys, and a third those of the values.
VECTOR_KERNEL void attend_in_bytes_backward(Launch launch, ByteAttention args, global Status* status,
                                            global const float* records, global const float* log_totals,
                                            global const float* of_gradients, global float* carried, Batch out) {
  const uint at = first_lane(launch);
  if (at >= launch.end) return;
  const uint role = quotient(quotient(at, args.lanes), args.all_heads);
  const uint head = rest_of(quotient(at, args.lanes), args.all_heads);
  const uint own = rest_of(at, args.lanes);
  const bool owns_keys = owns_keys_in(role);
  const Record queries = record_at(kOfQueries, head, args);
  const Record keys = record_at(kOfKeys, head, args);
  const Record values = record_at(kOfValues, head, args);
  const Record gradients = record_at(0, head, args);
  const Record own_side = owns_keys ? keys : queries;
  const Record other_side = owns_keys ? queries : keys;
  global float* own_carried = carried + quotient(at, args.lanes) * args.head_size * args.lanes.value + own;
  Real sums[kMostHeadSize];
  resume_sums(args, args.head_size, own_carried, sums);
  const uint first = args.is_causal != 0 && owns_keys ? own / kAttentionBlock * kAttentionBlock : 0;
  const uint end = args.is_causal != 0 && !owns_keys ? min(args.end_other, own + LANES) : args.end_other;
  for (uint block = max(first, args.first_other); block < end; block += kAttentionBlock) {
    Real weights[kAttentionBlock];
    Real products[kAttentionBlock];
    multiply_vectors(args, records + own_side.quads + own, records + other_side.quads + block, weights);
    if (role == kOfQueries)
      multiply_vectors(args, of_gradients + gradients.quads + own, records + values.quads + block, products);
    if (role == kOfKeys)
      multiply_vectors(args, records + values.quads + own, of_gradients + gradients.quads + block, products);
    for (uint i = 0; i < kAttentionBlock; ++i) {
      const uint other = block + i;
      const Real query_scale = own_or_other(records + queries.scales, !owns_keys, own, other);
      const Real key_scale = own_or_other(records + keys.scales, owns_keys, own, other);
      const Real log_total = own_or_other(log_totals + head * args.padded, !owns_keys, own, other);
      const Real weight = gradient_weight(
          role, rough_power_of_two(fma(weights[i] * key_scale, query_scale, -log_total)),
          role == kOfValues ? splat(0) : products[i], own_or_other(records + values.scales, owns_keys, own, other),
          own_or_other(of_gradients + gradients.scales, !owns_keys, own, other),
          own_or_other(of_gradients + gradients.products, !owns_keys, own, other), owns_keys ? query_scale : key_scale);
      weights[i] = if_met(weight, owns_keys, own, other, args);
    }
    const uint lines = word_of_line(0, block, args);
    if (role == kOfValues) {
      add_weighted(args, weights, false, of_gradients + gradients.lines + lines, sums);
    } else {
      add_weighted(args, weights, true, records + other_side.lines + lines, sums);
    }
  }
  if (suspends_sums(args, args.head_size, sums, own_carried)) return;
  store_vector(args, sums, splat(gradient_factor(role, args)), own, out + start_in_operands(role, head, args), status);
}
