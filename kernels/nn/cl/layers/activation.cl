// The activation functions, and their gradients. Fusion moves most ReLUs into the kernel before them.

static inline float slope_at(uint at, Activation args, global const float* state) {
  return args.function == kLearnedRectifier ? state[args.slopes + quotient(at, args.channel_length)] : args.slope;
}

// GELU's form with tanh is x sigmoid(x (a + b x^2)), since (1 + tanh(u)) / 2 = sigmoid(2u). Beyond 8 that is 0 or x.
static inline Real tanh_gelu_factor(Real x, float b) {
  const Real bounded = smaller(absolute(x), splat(8));
  return fma(times(bounded, bounded), splat(b), splat(1.59576912F));
}

static inline Real tanh_gelu_gate(Real x) { return sigmoid(times(x, tanh_gelu_factor(x, 0.0713548163F))); }

// Halves get functions that are cheaper, and nearer than a half can tell. Each of these two is 1/2 plus an odd minimax
// polynomial, which reaches 0 and 1 at -4 and 4. The first is the normal distribution, and the second GELU's
// derivative.
static inline Real rough_share_below(Real x) {
  const Real t = SMALLER_NUMBER(LARGER_NUMBER(x, splat(-4)), splat(4));
  Real series = fma(t * t, splat(2.3680599e-8F), splat(-1.65262529e-6F));
  series = fma(t * t, series, splat(4.92372012e-5F));
  series = fma(t * t, series, splat(-8.29199663e-4F));
  series = fma(t * t, series, splat(8.86552762e-3F));
  series = fma(t * t, series, splat(-6.48466195e-2F));
  return fma(t, fma(t * t, series, splat(0.39817214F)), splat(0.5F));
}

static inline Real rough_gelu_derivative(Real x) {
  const Real t = SMALLER_NUMBER(LARGER_NUMBER(x, splat(-4)), splat(4));
  Real series = fma(t * t, splat(-2.10393193e-8F), splat(1.49930087e-6F));
  series = fma(t * t, series, splat(-4.55686883e-5F));
  series = fma(t * t, series, splat(7.7872874e-4F));
  series = fma(t * t, series, splat(-8.32204136e-3F));
  series = fma(t * t, series, splat(5.82407026e-2F));
  series = fma(t * t, series, splat(-0.265956063F));
  return fma(t, fma(t * t, series, splat(0.798829546F)), splat(0.5F));
}

// Anything below -20 counts as -20. Two of Newton's steps give the reciprocal.
static inline Real rough_sigmoid(Real x) {
  const Real sum = 1.0F + rough_power_of_two(LARGER_NUMBER(x, splat(-20)) * -1.44269504F);
  const Real guess = from_bits(0x7EF311C7U - bits_of(sum));
  const Real nearer = fma(guess, fma(-sum, guess, splat(1)), guess);
  return fma(nearer, fma(-sum, nearer, splat(1)), nearer);
}

VECTOR_KERNEL void activate(Launch launch, Activation args, global Status* status, global const float* state,
                            ConstBatch in, Batch out) {
  const uint at = first_lane(launch);
  if (at >= launch.end) return;
  const Real x = load_batch(in, at);
  Real y;
  if (args.function == kElu) {
    y = x > 0.0F ? x : exponential_less_one(smaller(x, splat(0)));
  } else if (args.function == kSigmoid) {
    y = sigmoid(x);
  } else if (args.function == kTanh || args.function == kScaledTanh) {
    const bool is_scaled = args.function == kScaledTanh;
    y = hyperbolic_tangent(times(x, splat(is_scaled ? 0.66667F : 1.0F))) * (is_scaled ? 1.7159F : 1.0F);
  } else if (args.function == kGelu) {
    y = HOLDS_HALVES(out) ? LARGER_NUMBER(x, splat(-4)) * rough_share_below(x) : x * normal_share_below(x);
  } else if (args.function == kSilu) {
    y = HOLDS_HALVES(out) ? LARGER_NUMBER(x, splat(-20)) * rough_sigmoid(x) : x * sigmoid(x);
  } else if (args.function == kTanhGelu) {
    y = x * tanh_gelu_gate(x);
  } else if (args.function == kRelu6) {
    y = smaller(larger(x, splat(0)), splat(6));
  } else {
    y = sloped(x, x, slope_at(at, args, state));
  }
  store_batch(checked_and_floored(y, status), out, at);
}

// `seen` is the layer's output. It is the input where the output would not tell the derivative: for GELU, SiLU and a
// learned rectifier.
VECTOR_KERNEL void activate_backward(Launch launch, Activation args, global Status* status, global const float* state,
                                     ConstBatch seen, ConstBatch factor, ConstBatch gradient, Batch out) {
  const uint at = first_lane(launch);
  if (at >= launch.end) return;
  const Real y = load_batch(seen, at);
  Real of_output = load_batch(gradient, at);
  if (args.has_factor != 0) of_output = as_stored(checked_and_floored(load_batch(factor, at) * of_output, status), out);
  Real derivative;
  if (args.function == kElu) {
    derivative = y > 0.0F ? splat(1) : y + 1.0F;
  } else if (args.function == kSigmoid) {
    derivative = times(y, 1.0F - y);
  } else if (args.function == kTanh) {
    derivative = times_plus(-y, y, splat(1));
  } else if (args.function == kScaledTanh) {
    derivative = times_plus(times(y, splat(-0.38852497F)), y, splat(1.14393905F));  // ab - (b / a) y^2, of a tanh(bx)
  } else if (args.function == kGelu) {
    derivative = HOLDS_HALVES(out) ? rough_gelu_derivative(y) : times_plus(y, normal_density(y), normal_share_below(y));
  } else if (args.function == kSilu && HOLDS_HALVES(out)) {
    const Real gate = rough_sigmoid(y);
    derivative = times(gate, fma(LARGER_NUMBER(y, splat(-20)), 1.0F - gate, splat(1)));
  } else if (args.function == kSilu) {
    const Real gate = sigmoid(y);
    derivative = times(gate, times_plus(y, 1.0F - gate, splat(1)));
  } else if (args.function == kTanhGelu) {
    const Real gate = tanh_gelu_gate(y);
    derivative = times_plus(times(y, times(gate, 1.0F - gate)), tanh_gelu_factor(y, 0.214064449F), gate);  // a + 3b x^2
  } else if (args.function == kRelu6) {
    derivative = y > 0.0F ? (y < 6.0F ? splat(1) : splat(0)) : splat(0);
  } else {
    derivative = y > 0.0F ? splat(1) : splat(slope_at(at, args, state));
  }
  store_batch(checked_and_floored(of_output * derivative, status), out, at);
}
