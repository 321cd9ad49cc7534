// The L1 and L2 losses and their gradient. Lane (g, sample) adds up the rows g, g + groups, g + 2 groups, ...
//
// `sums` is indexed [g][row of scores][sample], ready for reduce_parts().
VECTOR_KERNEL void measure_distance(Launch launch, Score args, global Status* status, global const float* outputs,
                                    global const float* targets, global const float* dissimilarity, global float* sums,
                                    global float* gradient) {
  const uint at = first_lane(launch);
  if (at >= launch.end) return;
  const uint columns = args.columns.value;
  const uint group = quotient(at, args.columns);
  const uint column = rest_of(at, args.columns);
  const Real per_value = reciprocal(to_real(splat_word(status->pass.live * args.rows)));
  Real absolute_sum = splat(0);
  Real squared_sum = splat(0);
  Real dissimilarity_sum = splat(0);
  for (uint row = group; row < args.rows; row += args.groups) {
    const uint index = row * columns + column;
    const Real error = if_live(load(outputs, index) - load(targets, index), column, status);
    absolute_sum += absolute(error);
    squared_sum = fma(error, error, squared_sum);
    if (args.has_dissimilarity != 0) dissimilarity_sum += load(dissimilarity, index);
    const Real of_absolute = error > 0.0F   ? splat(args.absolute_weight)
                             : error < 0.0F ? splat(-args.absolute_weight)
                                            : splat(0);
    store(checked_and_floored(times_plus(error, splat(2 * args.squared_weight), of_absolute) * per_value, status),
          gradient, index);
  }
  const uint to = group * kScoreRows * columns + column;
  store(absolute_sum, sums, to + kAbsoluteErrorRow * columns);
  store(squared_sum, sums, to + kSquaredErrorRow * columns);
  store(dissimilarity_sum, sums, to + kDissimilarityRow * columns);
}
