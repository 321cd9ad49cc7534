// Softmax and cross-entropy, over the classes of one place. Those lie `stride` apart.

typedef struct {
  Real loss;
  Real hit;  // 1 if the first largest output is the label's
} SoftmaxScore;

// Also writes the gradient of `share` times the loss.
static inline SoftmaxScore softmax_loss(global const float* restrict outputs, uint classes, uint stride, Real label,
                                        Real share, global float* restrict gradient) {
  Real largest = load(outputs, 0);
  Real guess = splat(0);
  Real of_label = splat(0);
  for (uint row = 0; row < classes; ++row) {
    const Real output = load(outputs, row * stride);
    const Real number = to_real(splat_word(row));
    of_label = number == label ? output : of_label;
    guess = output > largest ? number : guess;
    largest = larger(largest, output);
  }
  Real total = splat(0);
  for (uint row = 0; row < classes; ++row) total += exponential(load(outputs, row * stride) - largest);

  const Real per_total = reciprocal(total);
  for (uint row = 0; row < classes; ++row) {
    const Real probability = times(exponential(load(outputs, row * stride) - largest), per_total);
    const Real wanted = to_real(splat_word(row)) == label ? splat(1) : splat(0);
    store(times(probability - wanted, share), gradient, row * stride);
  }
  const SoftmaxScore score = {logarithm(total) + (largest - of_label), guess == label ? splat(1) : splat(0)};
  return score;
}
