// Rounds attention's operands into the records of bytes.cl. A lane does one position of one head.

static inline void load_word(ByteAttention args, ConstBatch head, uint word, uint position, Real* values) {
  UNROLLED
  for (uint i = 0; i < 4; ++i) {
    const bool exists = position < args.places && 4 * word + i < args.head_size;
    values[i] = exists ? load_batch(head, (4 * word + i) * args.pitch + position) : splat(0);
  }
}

static inline Word largest_of_word(const Real* values) {
  return max(max(magnitude_bits(values[0]), magnitude_bits(values[1])),
             max(magnitude_bits(values[2]), magnitude_bits(values[3])));
}

// Numbers the random bits of a head's gradient.
static inline uint first_bits_of(uint head, ByteAttention args, global const Status* status) {
  return lane_of(scrambled(splat_word(args.key + status->pass.draw)), 0) + 4 * head * args.words * args.padded;
}

// Stores a word's bytes in both places, and gives it.
static inline Word round_word(ByteAttention args, const Real* values, Real factor, uint word, uint position,
                              bool is_gradient, uint bits, Record record, global float* records) {
  global uchar* lines = (global uchar*)(records + record.lines);  // NOLINT(google-readability-casting): OpenCL C's only
  Word packed = splat_word(0);
  UNROLLED
  for (uint i = 0; i < 4; ++i) {
    const uint channel = 4 * word + i;
    const Word noise =
        is_gradient ? scrambled(count_from(bits + channel * args.padded + position)) & 0x7FFFU : splat_word(0x4000);
    const Word byte = quantized(values[i], factor, noise);
    packed |= (byte & 0xFFU) << 8 * i;
    store_bytes(byte, lines, 4 * word_of_line(channel, position, args) + position % 4);
  }
  store(from_bits(packed), records, record.quads + word * args.padded + position);
  return packed;
}

// A word's share of do.o. That is taken of the rounded gradient, so that each query's ds add up to 0.
static inline Real product_of_word(Word bytes, const Real* outputs) {
  Real sum = splat(0);
  UNROLLED
  for (uint i = 0; i < 4; ++i) sum = fma(from_signed(signed_byte(bytes, i)), outputs[i], sum);
  return sum;
}

// It raises no alarm: a cache holds anything beyond the text's end, and a scale that is too large shows in the sums.
static inline void store_scale(ByteAttention args, Word largest, bool is_query, uint position, Record record,
                               global float* records) {
  const Real scale = SCALE_OF(from_bits(largest));
  store(is_query ? scale * (args.query_factor * 1.44269504F) : scale, records, record.scales + position);
}

static inline void store_product(Real sum, Word largest, uint position, Record record, global float* records,
                                 global Status* status) {
  store(checked_and_floored(sum * SCALE_OF(from_bits(largest)), status), records, record.products + position);
}

static inline Word largest_of_vector(ByteAttention args, ConstBatch head, uint position) {
  Word largest = splat_word(0);
  for (uint word = 0; word < args.words; ++word) {
    Real values[4];
    load_word(args, head, word, position, values);
    largest = max(largest, largest_of_word(values));
  }
  return largest;
}

VECTOR_KERNEL void round_heads(Launch launch, ByteAttention args, global Status* status, ConstBatch APART operands,
                               global float* APART records) {
  const uint at = first_lane(launch);
  if (at >= launch.end) return;
  const uint position = rest_of(at, args.lanes);
  const uint operand = quotient(quotient(at, args.lanes), args.all_heads);
  const uint head = rest_of(quotient(at, args.lanes), args.all_heads);
  const Record record = record_at(operand, head, args);
  ConstBatch in = operands + start_in_operands(operand, head, args);
  const Word largest = largest_of_vector(args, in, position);
  for (uint word = 0; word < args.words; ++word) {
    Real values[4];
    load_word(args, in, word, position, values);
    round_word(args, values, inverse_scale(from_bits(largest)), word, position, false, 0, record, records);
  }
  store_scale(args, largest, operand == kOfQueries, position, record, records);
}

VECTOR_KERNEL void round_head_gradients(Launch launch, ByteAttention args, global Status* status,
                                        ConstBatch APART outputs, ConstBatch APART gradient,
                                        global float* APART records) {
  const uint at = first_lane(launch);
  if (at >= launch.end) return;
  const uint position = rest_of(at, args.lanes);
  const uint head = quotient(at, args.lanes);
  const Record record = record_at(0, head, args);
  const uint start = start_in_outputs(head, args);
  const uint bits = first_bits_of(head, args, status);
  const Word largest = largest_of_vector(args, gradient + start, position);
  Real sum = splat(0);
  for (uint word = 0; word < args.words; ++word) {
    Real values[4];
    load_word(args, gradient + start, word, position, values);
    const Word bytes =
        round_word(args, values, inverse_scale(from_bits(largest)), word, position, true, bits, record, records);
    load_word(args, outputs + start, word, position, values);
    sum += product_of_word(bytes, values);
  }
  store_scale(args, largest, false, position, record, records);
  store_product(sum, largest, position, record, records, status);
}
