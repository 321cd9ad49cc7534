// The two ends of Muon's step (Jordan et al., 2024). newton_schulz.cl has what lies between them.
//
// Maths  With the gradient g, the momentum becomes b = m b + (1 - m) g, and the direction is X = m b + (1 - m) g.
//        X is divided by its norm and made nearly orthogonal. The weights then shrink by rate * weight_decay, and move
//        by -rate * 0.2 sqrt(the longer side) * X.

typedef struct {
  bool exists;
  uint place;  // in the state
  uint index;  // in the stack
} StackedValue;

// Lanes follow the state's order, since a lane touches more arrays there than in the stack.
static inline StackedValue stacked_value_at(uint at, Muon args, global const StackedMatrix* list) {
  const uint number = quotient(quotient(at, args.padded_columns), args.padded_rows);
  global const StackedMatrix* matrix = list + number;
  const bool lies_across = matrix->column_stride == 1;
  const uint row = rest_of(lies_across ? quotient(at, args.padded_columns) : at, args.padded_rows);
  const uint column = rest_of(lies_across ? at : quotient(at, args.padded_rows), args.padded_columns);
  const StackedValue value = {row < args.rows && column < args.columns,
                              matrix->offset + row * matrix->row_stride + column * matrix->column_stride,
                              (number * args.padded_rows.value + row) * args.padded_columns.value + column};
  return value;
}

static inline float blended(float moment, float gradient, Muon args, global const float* clip_factor) {
  const float clipped = args.clips != 0 ? times(gradient, *clip_factor) : gradient;
  return times_plus(args.momentum, moment, times(clipped, 1 - args.momentum));
}

// It leaves the state as it is, so a pass can be abandoned until move_matrices().
SCALAR_KERNEL void stack_directions(Launch launch, Muon args, global Status* status, global const StackedMatrix* list,
                                    global const float* clip_factor, global const float* gradients,
                                    global const float* state, global float* stack) {
  const uint at = first_lane(launch);
  if (at >= launch.end) return;
  const StackedValue own = stacked_value_at(at, args, list);
  const float gradient = own.exists ? gradients[own.place] : 0;
  const float moment = blended(own.exists ? state[args.first + own.place] : 0, gradient, args, clip_factor);
  stack[own.index] = checked_and_floored(blended(moment, gradient, args, clip_factor), status);
}

// A lane gives 1 / max(norm, 1e-7) of one matrix, from the sums of channel_sums().
SCALAR_KERNEL void find_inverse_norms(Launch launch, Muon args, global Status* status, global const float* sums,
                                      global float* factors) {
  const uint matrix = first_lane(launch);
  if (matrix >= launch.end) return;
  float square = 0;
  UNROLLED_FOR_LOADS
  for (uint i = 0; i < kChannelLanes; ++i) square += sums[(2 * matrix + 1) * kChannelLanes + i];
  flag_if_not_finite(magnitude_bits(square), status);
  factors[matrix] = reciprocal(larger(square_root(square), 1e-7F));
}

SCALAR_KERNEL void move_matrices(Launch launch, Muon args, global Status* status, global const StackedMatrix* list,
                                 global const float* clip_factor, global const float* gradients,
                                 global const float* stack, global float* state) {
  const uint at = first_lane(launch);
  if (at >= launch.end || status->pass.rate == -1) return;
  const StackedValue own = stacked_value_at(at, args, list);
  if (!own.exists) return;
  global float* moment = state + args.first + own.place;
  *moment = checked_and_floored(blended(*moment, gradients[own.place], args, clip_factor), status);
  const float shrunk_weight = fma(times(-status->pass.rate, args.weight_decay), state[own.place], state[own.place]);
  const float rate = times(status->pass.rate, times(0.2F, square_root(to_real(args.rows))));
  state[own.place] = checked_and_floored(fma(-rate, stack[own.index], shrunk_weight), status);
}
