// Adds the parts of long sums, in their order, and applies the epilogue.
VECTOR_KERNEL void reduce_parts(Launch launch, SplitKReduce args, global Status* status, global const float* parts,
                                global const float* extra, global float* out) {
  const uint at = first_lane(launch);
  if (at >= launch.end) return;
  Real sum = splat(0);
  UNROLLED_FOR_LOADS
  for (uint part = 0; part < args.parts; ++part) sum += load(parts, part * args.part_stride + at);
  Word largest = splat_word(0);
  store(apply_epilogue(sum, args.epilogue, extra, quotient(at, args.row_length), at, &largest), out,
        args.out_offset + args.into_slot * status->pass.slot + at);
  flag_if_not_finite(largest, status);
}

// The parts of an integer product. Their sum can pass 32 bits, so it is kept as high * 2^16 + low. It does not depend
// on where the parts were cut.
VECTOR_KERNEL void reduce_integer_parts(Launch launch, IntegerSplitKReduce args, global Status* status,
                                        global const float* parts, global const float* extra,
                                        global const float* maxima, Batch out) {
  const uint at = first_lane(launch);
  if (at >= launch.end) return;
  const SplitKReduce reduce = args.reduce;
  Word high = splat_word(0U - reduce.parts * 0x8000U);  // each part is raised by 2^31, which makes it positive
  Word low = splat_word(0);
  UNROLLED_FOR_LOADS
  for (uint part = 0; part < reduce.parts; ++part) {
    const Word raised = bits_of(load(parts, part * reduce.part_stride + at)) ^ 0x80000000U;
    high += raised >> 16;
    low += raised & 0xFFFFU;
  }
  const Real sums = fma(from_signed(high + (low >> 16)), splat(0x1p16F), to_real(low & 0xFFFFU));
  Word largest = splat_word(0);
  store_batch(
      apply_scaled_epilogue(sums, args.scales, reduce.epilogue, args.rows, reduce.row_length.value,
                            quotient(at, reduce.row_length), rest_of(at, reduce.row_length), maxima, extra, &largest),
      out, reduce.out_offset + at);
  flag_if_not_finite(largest, status);
}
