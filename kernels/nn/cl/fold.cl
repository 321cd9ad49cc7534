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
