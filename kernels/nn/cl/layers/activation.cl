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
    y = x * normal_share_below(x);
  } else if (args.function == kSilu) {
    y = x * sigmoid(x);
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
    derivative = times_plus(y, normal_density(y), normal_share_below(y));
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
