// Cross-entropy with one label for each sample. A lane fetches its label itself, which saves a launch.
SCALAR_KERNEL void cross_entropy(Launch launch, Score args, global Status* status, global const float* outputs,
                                 global const float* labels, global const uint* order, global float* scores,
                                 global float* gradient) {
  const uint column = first_lane(launch);
  if (column >= launch.end) return;
  const uint columns = args.columns.value;
  const Real label = column < status->pass.live ? labels[order[status->pass.position + column]] : 0;
  const Real share = if_live(reciprocal(to_real(splat_word(status->pass.live))), column, status);
  const SoftmaxScore score = softmax_loss(outputs + column, args.rows, columns, label, share, gradient + column);
  store(checked_and_floored(if_live(score.loss, column, status), status), scores,
        status->pass.slot + kLossRow * columns + column);
  store(score.hit, scores, status->pass.slot + kHitRow * columns + column);
}
