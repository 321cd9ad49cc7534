// Cross-entropy with weights w of the classes, with smoothed labels, or with a label that is ignored.
//
// Maths  Class c of a place with the label y counts q(c) = spread w(c) + [c = y] kept w(y). The place's loss is the sum
//        of -q(c) log p(c), and the batch's loss is the sum of those, divided by W, the sum of all w(y). The gradient
//        is (p(c) sum(q) - q(c)) / W. A place whose label is ignored has no loss, no gradient and no weight.
//
// `totals` holds W in parts, and `counts` likewise the places that are not ignored.
// `scores` is indexed [position][row of scores][sample], ready for reduce_parts().

typedef struct {
  Real share;  // 1 / W, or 0 if the place does not count
  Real hit;    // what a right guess counts
} PlaceCount;

static inline PlaceCount place_count(WeightedScore args, Real label, uint column, global const float* totals,
                                     global const float* counts, global const Status* status) {
  Real all_weight = splat(0);
  Real all_places = splat(0);
  for (uint part = 0; part < args.weight_parts; ++part) {
    all_weight += splat(totals[part]);
    all_places += splat(counts[part]);
  }
  const Real per_weight = all_weight > 0.0F ? reciprocal(larger(all_weight, splat(0x1p-40F))) : splat(0);
  const PlaceCount count = {if_live(label == splat(args.ignored) ? splat(0) : per_weight, column, status),
                            args.weighs_hits != 0 ? divided(all_weight, larger(all_places, splat(1))) : splat(1)};
  return count;
}

static inline void store_place_scores(WeightedScore args, uint place, Real label, Real loss, Real hit, Real weight,
                                      global float* scores, global Status* status) {
  const uint columns = args.places.columns.value;
  const uint column = rest_of(place, args.places.columns);
  const uint to = quotient(place, args.places.columns) * kScoreRows * columns + column;
  const Real counted = if_live(label == splat(args.ignored) ? splat(0) : loss, column, status);
  store(checked_and_floored(counted, status), scores, to + kLossRow * columns);
  store(label == splat(args.ignored) ? splat(0) : hit, scores, to + kHitRow * columns);
  store(weight, scores, to + kWeightRow * columns);
}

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
  const PlaceCount own = place_count(args, label, column, totals, counts, status);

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
    store(times(times_plus(exponential(-below), count_per_total, -wanted), own.share), gradient, row * stride + place);
  }
  store_place_scores(args, place, label, loss, guess == label ? own.hit : splat(0), weight, scores, status);
}

// The other three kernels do the same for many classes. First, a lane sums up one part of one place's classes.
// `sums` is indexed [part][kPartLargest, ...][place].
VECTOR_KERNEL void softmax_parts(Launch launch, WideScore args, global Status* status, ConstBatch outputs,
                                 global const float* labels, global const float* class_weights, global float* sums) {
  const uint at = first_lane(launch);
  if (at >= launch.end) return;
  const uint stride = args.places.value;
  const uint place = rest_of(at, args.places);
  const uint first = quotient(at, args.places) * args.part_length;
  const uint end = min(first + args.part_length, args.score.places.rows);
  const Real label = load(labels, place);
  Real largest = load_batch(outputs, first * stride + place);
  Real guess = to_real(splat_word(first));
  Real of_label = splat(0);
  UNROLLED_BY_8
  for (uint row = first; row < end; ++row) {
    const Real output = load_batch(outputs, row * stride + place);
    const Real number = to_real(splat_word(row));
    of_label = number == label ? output : of_label;
    guess = output > largest ? number : guess;
    largest = larger(largest, output);
  }
  Real total = splat(0);
  Real spread = splat(0);
  UNROLLED_BY_8
  for (uint row = first; row < end; ++row) {
    const Real output = load_batch(outputs, row * stride + place);
    total += exponential(output - largest);
    spread = fma(times(splat(class_weights[row]), splat(args.score.spread)), output, spread);
  }
  global float* own = sums + quotient(at, args.places) * kPartRows * stride + place;
  store(largest, own, kPartLargest * stride);
  store(guess, own, kPartGuess * stride);
  store(total, own, kPartTotal * stride);
  store(of_label, own, kPartOfLabel * stride);
  store(checked_and_floored(spread, status), own, kPartSpread * stride);
}

// A lane joins the parts of one place, in their order. `stats` is indexed [kPlaceLargest, ...][place].
VECTOR_KERNEL void softmax_totals(Launch launch, WideScore args, global Status* status, global const float* sums,
                                  global const float* labels, global const float* weights_of_labels,
                                  global const float* totals, global const float* counts, global float* scores,
                                  global float* stats) {
  const uint place = first_lane(launch);
  if (place >= launch.end) return;
  const uint stride = args.places.value;
  Real largest = load(sums, kPartLargest * stride + place);
  Real guess = load(sums, kPartGuess * stride + place);
  UNROLLED_BY_8
  for (uint part = 0; part < args.parts; ++part) {
    global const float* own = sums + part * kPartRows * stride + place;
    const Real of_part = load(own, kPartLargest * stride);
    const Real its_guess = load(own, kPartGuess * stride);
    guess = of_part > largest ? its_guess : guess;
    largest = larger(largest, of_part);
  }
  Real total = splat(0);
  Real output_of_label = splat(0);
  Real spread = splat(0);
  UNROLLED_BY_8
  for (uint part = 0; part < args.parts; ++part) {
    global const float* own = sums + part * kPartRows * stride + place;
    total = fma(load(own, kPartTotal * stride), exponential(load(own, kPartLargest * stride) - largest), total);
    output_of_label += load(own, kPartOfLabel * stride);
    spread += load(own, kPartSpread * stride);
  }

  const Real label = load(labels, place);
  const Real weight = load(weights_of_labels, place);
  const Real of_label = times(weight, splat(args.score.kept));
  const Real log_total = logarithm(total);
  const Real loss = fma(of_label, log_total + (largest - output_of_label),
                        times_plus(splat(args.all_spread), log_total + largest, -spread));
  const PlaceCount own =
      place_count(args.score, label, rest_of(place, args.score.places.columns), totals, counts, status);
  store_place_scores(args.score, place, label, loss, guess == label ? own.hit : splat(0), weight, scores, status);
  store(largest, stats, kPlaceLargest * stride + place);
  store(divided(of_label + args.all_spread, total), stats, kPlaceFactor * stride + place);
  store(own.share, stats, kPlaceShare * stride + place);
}

// A lane does one output. The gradient may take the outputs' buffer.
VECTOR_KERNEL void softmax_gradient(Launch launch, WideScore args, global Status* status, ConstBatch outputs,
                                    global const float* labels, global const float* class_weights,
                                    global const float* weights_of_labels, global const float* stats, Batch gradient) {
  const uint at = first_lane(launch);
  if (at >= launch.end) return;
  const uint stride = args.places.value;
  const uint place = rest_of(at, args.places);
  const uint row = quotient(at, args.places);
  const Real of_label = times(load(weights_of_labels, place), splat(args.score.kept));
  const Real wanted = times(splat(class_weights[row]), splat(args.score.spread)) +
                      (to_real(splat_word(row)) == load(labels, place) ? of_label : splat(0));
  const Real power = exponential(load_batch(outputs, at) - load(stats, kPlaceLargest * stride + place));
  const Real excess = times_plus(power, load(stats, kPlaceFactor * stride + place), -wanted);
  store_batch(times(excess, load(stats, kPlaceShare * stride + place)), gradient, at);
}
