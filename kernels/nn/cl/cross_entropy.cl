// Softmax and cross-entropy. One lane does one sample: its loss, whether its first largest output is its label's, and
// the gradient of the batch's mean loss. It fetches the label itself, which saves a launch.
SCALAR_KERNEL void cross_entropy(Launch launch, Score job, global Status* status, global const float* outputs,
                                 global const float* labels, global const uint* order, global float* scores,
                                 global float* gradient) {
  const uint column = first_lane(launch);
  if (column >= launch.end) return;
  const uint columns = job.columns.value;
  const Real label = column < launch.live ? labels[order[launch.position + column]] : 0;
  Real largest = load(outputs, column);
  Real guess = splat(0);
  Real of_label = splat(0);
  for (uint row = 0; row < job.rows; ++row) {
    const Real output = load(outputs, row * columns + column);
    const Real number = to_real(splat_word(row));
    of_label = number == label ? output : of_label;
    guess = output > largest ? number : guess;
    largest = larger(largest, output);
  }
  Real total = splat(0);
  for (uint row = 0; row < job.rows; ++row) total += exponential(load(outputs, row * columns + column) - largest);

  const Real loss = if_live(logarithm(total) + (largest - of_label), column, launch);
  store(settled(loss, launch, status), scores, launch.slot + kLossRow * columns + column);
  store(guess == label ? splat(1) : splat(0), scores, launch.slot + kHitRow * columns + column);

  const Real per_total = reciprocal(total);
  const Real per_sample = if_live(reciprocal(to_real(splat_word(launch.live))), column, launch);
  for (uint row = 0; row < job.rows; ++row) {
    const Real probability = times(exponential(load(outputs, row * columns + column) - largest), per_total);
    const Real wanted = to_real(splat_word(row)) == label ? splat(1) : splat(0);
    store(times(probability - wanted, per_sample), gradient, row * columns + column);
  }
}
