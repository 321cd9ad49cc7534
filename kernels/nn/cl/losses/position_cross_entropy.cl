// Cross-entropy with a label for each position. reduce_parts() adds up `scores`: [position][row of scores][sample].
VECTOR_KERNEL void position_cross_entropy(Launch launch, PositionScore args, global Status* status,
                                          global const float* outputs, global const float* labels, global float* scores,
                                          global float* gradient) {
  const uint place = first_lane(launch);
  if (place >= launch.end) return;
  const uint columns = args.columns.value;
  const uint column = rest_of(place, args.columns);
  const Real share = if_live(reciprocal(to_real(splat_word(status->pass.live * args.positions))), column, status);
  const SoftmaxScore score =
      softmax_loss(outputs + place, args.rows, args.positions * columns, load(labels, place), share, gradient + place);
  const uint to = quotient(place, args.columns) * kLabelScoreRows * columns + column;
  store(checked_and_floored(if_live(score.loss, column, status), status), scores, to + kLossRow * columns);
  store(score.hit, scores, to + kHitRow * columns);
}
