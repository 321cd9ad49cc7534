// Cross-entropy with weights w of the classes, with smoothed labels, or with a label that is ignored.
//
// Maths  Class c of a place with the label y counts q(c) = spread w(c) + [c = y] kept w(y). The place's loss is the sum
//        of -q(c) log p(c), and the batch's loss is the sum of those, divided by W, the sum of all w(y). The gradient
//        is (p(c) sum(q) - q(c)) / W. A place whose label is ignored has no loss, no gradient and no weight.
//
// `totals` holds W in parts, and `counts` likewise the places that are not ignored.
// `scores` is indexed [position][row of scores][sample], ready for reduce_parts().
VECTOR_KERNEL void weighted_cross_entropy(Launch launch, WeightedScore args, global Status* status,
                                          global const float* outputs, global const float* labels,
                                          global const float* class_weights, global const float* weights_of_labels,
                                          global const float* totals, global const float* counts, global float* scores,
                                          global float* gradient) {
  const uint place = first_lane(launch);
  if (place >= launch.end) return;
  const uint columns = args.places.columns.value;
  const uint column = rest_of(place, args.places.columns);
  const uint stride = args.places.positions * columns;
  const Real label = load(labels, place);
  const Real weight = load(weights_of_labels, place);
  const Real of_label = times(weight, splat(args.kept));
  Real all_weight = splat(0);
  Real all_places = splat(0);
  for (uint part = 0; part < args.weight_parts; ++part) {
    all_weight += splat(totals[part]);
    all_places += splat(counts[part]);
  }
  const Real per_weight = all_weight > 0.0F ? reciprocal(larger(all_weight, splat(0x1p-40F))) : splat(0);
  const Real share = if_live(label == splat(args.ignored) ? splat(0) : per_weight, column, launch);
  Real hit = splat(1);
  if (args.weighs_hits != 0) hit = divided(all_weight, larger(all_places, splat(1)));

  Real largest = load(outputs, place);
  Real guess = splat(0);
  for (uint row = 0; row < args.places.rows; ++row) {
    const Real output = load(outputs, row * stride + place);
    guess = output > largest ? to_real(splat_word(row)) : guess;
    largest = larger(largest, output);
  }
  Real total = splat(0);
  Real count = of_label;
  for (uint row = 0; row < args.places.rows; ++row) {
    total += exponential(load(outputs, row * stride + place) - largest);
    count += times(splat(class_weights[row]), splat(args.spread));
  }
  const Real count_per_total = divided(count, total);
  const Real log_total = logarithm(total);
  Real loss = splat(0);
  for (uint row = 0; row < args.places.rows; ++row) {
    const Real below = largest - load(outputs, row * stride + place);
    const Real wanted = times(splat(class_weights[row]), splat(args.spread)) +
                        (to_real(splat_word(row)) == label ? of_label : splat(0));
    loss = times_plus(wanted, floored(log_total + below), loss);
    store(times(times_plus(exponential(-below), count_per_total, -wanted), share), gradient, row * stride + place);
  }
  loss = label == splat(args.ignored) ? splat(0) : loss;
  hit = label == splat(args.ignored) ? splat(0) : hit;
  const uint to = quotient(place, args.places.columns) * kScoreRows * columns + column;
  store(checked_and_floored(if_live(loss, column, launch), launch, status), scores, to + kLossRow * columns);
  store(guess == label ? hit : splat(0), scores, to + kHitRow * columns);
  store(weight, scores, to + kWeightRow * columns);
}
