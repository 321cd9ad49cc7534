// round_heads and round_head_gradients for GPUs. A work-group holds one block of a head, and so reads it only once.
//
// Defines  BACKWARD: 0 or 1. STEPS: a head's channels over 32. LANES is 4.
#define ITEMS_ACROSS (kAttentionBlock / 4)
#define ITEMS_DOWN 8

kernel __attribute__((reqd_work_group_size(ITEMS_ACROSS * ITEMS_DOWN, 1, 1))) void tiled(
    Launch launch, ByteAttention args, global Status* status,
#if BACKWARD
    ConstBatch APART outputs,
#endif
    ConstBatch APART in, global float* restrict records) {
  local uint4 maxima[ITEMS_DOWN][ITEMS_ACROSS];
  const uint across = get_local_id(0) % ITEMS_ACROSS;
  const uint down = get_local_id(0) / ITEMS_ACROSS;
  const uint at = (launch.first + get_group_id(0)) * kAttentionBlock + 4 * across;
  const uint position = rest_of(at, args.lanes);
  const uint operand = quotient(quotient(at, args.lanes), args.all_heads);
  const uint head = rest_of(quotient(at, args.lanes), args.all_heads);
  const Record record = record_at(operand, head, args);
  const uint start = BACKWARD ? start_in_outputs(head, args) : start_in_operands(operand, head, args);
  const uint bits = BACKWARD ? first_bits_of(head, args, status) : 0;

  Real values[STEPS][4];
  Word largest = 0;
#pragma unroll
  for (uint step = 0; step < STEPS; ++step) {
    load_word(args, in + start, ITEMS_DOWN * step + down, position, values[step]);
    largest = max(largest, largest_of_word(values[step]));
  }
  maxima[down][across] = largest;
  barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
  for (uint i = 0; i < ITEMS_DOWN; ++i) largest = max(largest, maxima[i][across]);
  const Real factor = inverse_scale(from_bits(largest));
  Word bytes[STEPS];
#pragma unroll
  for (uint step = 0; step < STEPS; ++step)
    bytes[step] =
        round_word(args, values[step], factor, ITEMS_DOWN * step + down, position, BACKWARD, bits, record, records);
  if (down == 0) store_scale(args, largest, !BACKWARD && operand == kOfQueries, position, record, records);

#if BACKWARD
  local float4 products[ITEMS_DOWN * STEPS][ITEMS_ACROSS];
#pragma unroll
  for (uint step = 0; step < STEPS; ++step) {
    load_word(args, outputs + start, ITEMS_DOWN * step + down, position, values[step]);
    products[ITEMS_DOWN * step + down][across] = product_of_word(bytes[step], values[step]);
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  if (down != 0) return;
  Real sum = 0;
#pragma unroll
  for (uint word = 0; word < ITEMS_DOWN * STEPS; ++word) sum += products[word][across];
  store_product(sum, largest, position, record, records, status);
#endif
}
