// Activations. A rectifier that follows a product or a batch norm is done by that kernel instead.

static inline float slope_at(uint at, Activation job, global const float* state) {
  return job.function == kLearnedRectifier ? state[job.slopes + quotient(at, job.channel_length)] : job.slope;
}

VECTOR_KERNEL void activate(Launch launch, Activation job, global Status* status, global const float* state,
                            global const float* in, global float* out) {
  const uint at = first_lane(launch);
  if (at >= launch.end) return;
  const Real x = load(in, at);
  Real y;
  if (job.function == kElu) {
    y = x > 0.0F ? x : exponential_less_one(smaller(x, splat(0)));
  } else if (job.function == kSigmoid) {
    y = sigmoid(x);
  } else if (job.function == kTanh || job.function == kScaledTanh) {
    const bool is_scaled = job.function == kScaledTanh;
    y = hyperbolic_tangent(times(x, splat(is_scaled ? 0.66667F : 1.0F))) * (is_scaled ? 1.7159F : 1.0F);
  } else if (job.function == kGelu) {
    y = x * normal_share_below(x);
  } else if (job.function == kSilu) {
    y = x * sigmoid(x);
  } else {
    y = sloped(x, x, slope_at(at, job, state));
  }
  store(settled(y, launch, status), out, at);
}

// `seen` is the layer's output. It is the input where the output would not tell the derivative: for GELU, SiLU and a
// learned rectifier.
VECTOR_KERNEL void activate_backward(Launch launch, Activation job, global Status* status, global const float* state,
                                     global const float* seen, global const float* gradient, global float* out) {
  const uint at = first_lane(launch);
  if (at >= launch.end) return;
  const Real y = load(seen, at);
  Real derivative;
  if (job.function == kElu) {
    derivative = y > 0.0F ? splat(1) : y + 1.0F;
  } else if (job.function == kSigmoid) {
    derivative = times(y, 1.0F - y);
  } else if (job.function == kTanh) {
    derivative = times_plus(-y, y, splat(1));
  } else if (job.function == kScaledTanh) {
    derivative = times_plus(times(y, splat(-0.38852497F)), y, splat(1.14393905F));  // ab - (b / a) y^2, of a tanh(bx)
  } else if (job.function == kGelu) {
    derivative = times_plus(y, normal_density(y), normal_share_below(y));
  } else if (job.function == kSilu) {
    const Real gate = sigmoid(y);
    derivative = times(gate, times_plus(y, 1.0F - gate, splat(1)));
  } else {
    derivative = y > 0.0F ? splat(1) : splat(slope_at(at, job, state));
  }
  store(settled(load(gradient, at) * derivative, launch, status), out, at);
}
