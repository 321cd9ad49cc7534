// Huber's loss and binary cross-entropy, with their gradients. Lane (g, sample) adds up the rows g, g + groups, ...
//
// `sums` is indexed [g][row of scores][sample], ready for reduce_parts().

typedef struct {
  Real loss;
  Real slope;
  Real second_score;  // the squared error, or a hit
} PointScore;

// With c the error e clamped to +-delta, the loss is c (e - c / 2) and its slope is c.
static inline PointScore huber_score(Real output, Real target, float delta) {
  const Real error = floored(output - target);
  const Real clamped = larger(smaller(error, splat(delta)), splat(-delta));
  const PointScore score = {times(clamped, fma(clamped, splat(-0.5F), error)), clamped, times(error, error)};
  return score;
}

// For a logit z and a target y, the loss is (1 - y) softplus(z) + weight y softplus(-z).
static inline PointScore logit_score(Real logit, Real target, float weight) {
  const Real tail = logarithm(1.0F + exponential(-absolute(logit)));
  const Real against = 1.0F - target;
  const Real toward = times(target, splat(weight));
  const Real if_false = larger(logit, splat(0)) + tail;
  const Real if_true = larger(-logit, splat(0)) + tail;
  const Real says_true = logit > 0.0F ? splat(1) : splat(0);
  const PointScore score = {times_plus(against, if_false, times(toward, if_true)),
                            times_plus(against, sigmoid(logit), -times(toward, sigmoid(-logit))),
                            target > 0.5F ? says_true : 1.0F - says_true};
  return score;
}

static inline void add_point_scores(bool is_huber, Launch launch, PointwiseScore args, global Status* status,
                                    global const float* outputs, global const float* targets, global float* sums,
                                    global float* gradient) {
  const uint at = first_lane(launch);
  if (at >= launch.end) return;
  const uint columns = args.columns.value;
  const uint group = quotient(at, args.columns);
  const uint column = rest_of(at, args.columns);
  const Real per_value = if_live(reciprocal(to_real(splat_word(status->pass.live * args.rows))), column, status);
  Real loss_sum = splat(0);
  Real second_sum = splat(0);
  for (uint row = group; row < args.rows; row += args.groups) {
    const uint index = row * columns + column;
    const Real output = load(outputs, index);
    const Real target = load(targets, index);
    const PointScore score =
        is_huber ? huber_score(output, target, args.parameter) : logit_score(output, target, args.parameter);
    loss_sum += score.loss;
    second_sum += score.second_score;
    store(checked_and_floored(score.slope * per_value, status), gradient, index);
  }
  const uint to = group * kScoreRows * columns + column;
  store(if_live(loss_sum, column, status), sums, to + kLossRow * columns);
  store(if_live(second_sum, column, status), sums, to + kHitRow * columns);
  store(splat(0), sums, to + kWeightRow * columns);
}

VECTOR_KERNEL void huber_loss(Launch launch, PointwiseScore args, global Status* status, global const float* outputs,
                              global const float* targets, global float* sums, global float* gradient) {
  add_point_scores(true, launch, args, status, outputs, targets, sums, gradient);
}

VECTOR_KERNEL void logit_loss(Launch launch, PointwiseScore args, global Status* status, global const float* outputs,
                              global const float* targets, global float* sums, global float* gradient) {
  add_point_scores(false, launch, args, status, outputs, targets, sums, gradient);
}
