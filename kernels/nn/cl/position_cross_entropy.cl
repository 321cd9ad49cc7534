// Cross-entropy with a label for each position. `scores` is indexed [position][row of scores][sample], ready for
// fold().
VECTOR_KERNEL void position_cross_entropy(Launch launch, PositionScore job, global Status* status,
                                          global const float* outputs, global const float* labels, global float* scores,
                                          global float* gradient) {
  const uint place = first_lane(launch);
  if (place >= launch.end) return;
  const uint columns = job.columns.value;
  const uint column = rest_of(place, job.columns);
  const Real share = if_live(reciprocal(to_real(splat_word(launch.live * job.positions))), column, launch);
  const Verdict verdict =
      softmax_loss(outputs + place, job.rows, job.positions * columns, load(labels, place), share, gradient + place);
  const uint to = quotient(place, job.columns) * kLabelScoreRows * columns + column;
  store(settled(if_live(verdict.loss, column, launch), launch, status), scores, to + kLossRow * columns);
  store(verdict.hit, scores, to + kHitRow * columns);
}
