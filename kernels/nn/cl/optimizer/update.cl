// One step of the optimizer, for a group of parameters, and of batch norm's running statistics. The rules are
// PyTorch's.

// A second moment has a far lower floor than other values: at 2^-40, a small steady gradient would make huge steps.
static inline Real add_square(Real value, Update args, global float* state, uint at, global Status* status) {
  const Real sum = fma(splat(args.square_decay), load(state, at), value * value * args.square_share);
  checked_and_floored(sum, status);
  const Real moment = magnitude_bits(sum) < splat_word(kSquareFloorBits) ? splat(0) : sum;
  store(moment, state, at);
  return moment;
}

static inline Real add_to_velocity(Real value, Update args, global float* state, uint at, global Status* status) {
  const Real velocity = checked_and_floored(fma(splat(args.momentum), load(state, at), value), status);
  store(velocity, state, at);
  return velocity;
}

// Updates the moments, and gives the direction: the parameter then moves by -rate times that.
static inline Real descent(Real gradient, Update args, global float* state, uint at, global Status* status) {
  const uint first = args.first + at;
  if (args.rule == kSgdRule) {
    if (args.momentum == 0) return gradient;
    const Real velocity = add_to_velocity(gradient, args, state, first, status);
    return args.nesterov != 0 ? times_plus(splat(args.momentum), velocity, gradient) : velocity;
  }
  const Real square = add_square(gradient, args, state, args.second + at, status);
  if (args.rule == kAdadeltaRule) {
    const Real ratio = times(square_root(load(state, first) + args.epsilon), inverse_root(square + args.epsilon));
    const Real delta = times(ratio, gradient);
    add_square(delta, args, state, first, status);
    return delta;
  }
  if (args.rule == kRootMeanSquareRule) {
    const Real scaled = divided(gradient, square_root(square) + args.epsilon);
    return args.momentum == 0 ? scaled : add_to_velocity(scaled, args, state, first, status);
  }
  const Real mean = add_to_velocity(times(gradient, splat(1 - args.momentum)), args, state, first, status);
  return divided(times(mean, splat(status->pass.first_correction)),
                 fma(square_root(square), splat(status->pass.second_correction), splat(args.epsilon)));
}

// The first stage of the gradients' norm. Lane i adds the squares of the gradients i, i + lanes, i + 2 lanes, ...
VECTOR_KERNEL void square_sums(Launch launch, Clip args, global Status* status, global const float* gradients,
                               global float* sums) {
  const uint lane = first_lane(launch);
  if (lane >= launch.end) return;
  Real sum = splat(0);
  const uint turns = turns_from(lane, args.trained, args.lanes);
  UNROLLED_BY_8
  for (uint turn = 0, at = lane; turn < turns; ++turn, at += args.lanes.value)
    sum = fma(load(gradients, at), load(gradients, at), sum);
  store(sum, sums, lane);
}

// Past the trained values, the "gradient" is a batch's statistic, and the running one moves a tenth of the way to it.
VECTOR_KERNEL void update(Launch launch, Update args, global Status* status, global const float* clip_factor,
                          global const float* gradients, global float* state) {
  const uint at = args.begin + first_lane(launch);
  if (first_lane(launch) >= launch.end || (at < args.trained && status->pass.rate == -1)) return;
  Real value = load(state, at);
  Real gradient = load(gradients, at);
  if (at >= args.trained) {
    value = fma(splat(0.1F), gradient - value, value);
  } else {
    if (args.clips != 0) gradient = times(gradient, splat(*clip_factor));
    if (args.rule == kAdamWRule) {
      value = fma(times(splat(-status->pass.rate), splat(args.weight_decay)), value, value);
    } else {
      gradient = times_plus(splat(args.weight_decay), value, gradient);
    }
    value = fma(splat(-status->pass.rate), descent(gradient, args, state, at, status), value);
  }
  store(checked_and_floored(value, status), state, at);
}
