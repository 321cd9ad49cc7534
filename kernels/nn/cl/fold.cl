// Adds the parts of long sums, in their order, and finishes them.
kernel void fold(Launch launch, Fold job, global Report* report, global const float* parts, global const float* extra,
                 global float* out) {
  const uint at = first_lane(launch);
  if (at >= launch.end) return;
  Real sum = splat(0);
  UNROLLED_BY_EIGHT
  for (uint part = 0; part < job.parts; ++part) sum += load(parts, part * job.part_stride + at);
  store(finished(sum, job.finish, extra, quotient(at, job.row_length), at, launch, report), out,
        job.out_offset + job.into_slot * launch.slot + at);
}
