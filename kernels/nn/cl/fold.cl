// Adds the parts of long sums, in their order, and finishes them.
VECTOR_KERNEL void fold(Launch launch, Fold job, global Status* status, global const float* parts,
                        global const float* extra, global float* out) {
  const uint at = first_lane(launch);
  if (at >= launch.end) return;
  Real sum = splat(0);
  UNROLLED_FOR_LOADS
  for (uint part = 0; part < job.parts; ++part) sum += load(parts, part * job.part_stride + at);
  Word largest = splat_word(0);
  store(finished(sum, job.finish, extra, quotient(at, job.row_length), at, &largest), out,
        job.out_offset + job.into_slot * launch.slot + at);
  watch(largest, launch, status);
}

// The parts of an integer product. Their sum can pass 32 bits, so it is kept as high * 2^16 + low. It does not depend
// on where the parts were cut.
VECTOR_KERNEL void fold_integers(Launch launch, IntegerFold job, global Status* status, global const float* parts,
                                 global const float* extra, global const float* maxima, global float* out) {
  const uint at = first_lane(launch);
  if (at >= launch.end) return;
  const Fold fold = job.fold;
  Word high = splat_word(0U - fold.parts * 0x8000U);  // each part is raised by 2^31, which makes it positive
  Word low = splat_word(0);
  UNROLLED_FOR_LOADS
  for (uint part = 0; part < fold.parts; ++part) {
    const Word raised = bits_of(load(parts, part * fold.part_stride + at)) ^ 0x80000000U;
    high += raised >> 16;
    low += raised & 0xFFFFU;
  }
  const Real sums = fma(from_signed(high + (low >> 16)), splat(0x1p16F), to_real(low & 0xFFFFU));
  Word largest = splat_word(0);
  store(finished_steps(sums, job.steps, fold.finish, job.rows, fold.row_length.value, quotient(at, fold.row_length),
                       rest_of(at, fold.row_length), maxima, extra, &largest),
        out, fold.out_offset + at);
  watch(largest, launch, status);
}
