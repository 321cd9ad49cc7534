// What lies between the products of Muon's iteration, for a stack of matrices.
//
// Maths      With G = X'X, a step makes X into X P, where P = 3.4445 I - 4.775 G + 2.0315 G G.
// Diagonals  G and P are nearly diagonal, and bytes that share a scale with the diagonal would lose the rest. So
//            each is kept as a diagonal d and a rest R, and only R enters a product.

typedef struct {
  uint matrix;
  uint row;
  uint column;
} StackEntry;

static inline StackEntry stack_entry_at(uint at, StackedProducts args) {
  const uint line = quotient(at, args.columns);
  const StackEntry entry = {quotient(line, args.rows), rest_of(line, args.rows), rest_of(at, args.columns)};
  return entry;
}

static inline Real product_at(StackEntry own, StackedProducts args, global const float* parts,
                              global const float* maxima, global Status* status) {
  Real sum = splat(0);
  for (uint part = own.matrix * args.parts; part < (own.matrix + 1) * args.parts; ++part) {
    const Real term = load(parts, (part * args.rows.value + own.row) * args.columns.value + own.column);
    sum += args.are_bytes != 0 ? from_signed(bits_of(term)) : term;
  }
  if (args.are_bytes == 0) return checked_and_floored(sum, status);
  const float of_row = SCALE_OF(maxima[args.row_maxima + own.matrix * args.rows.value + own.row]);
  const Real of_columns = SCALE_OF(load(maxima, args.column_maxima + own.matrix * args.columns.value + own.column));
  return checked_and_floored(sum * of_row * of_columns, status);
}

static inline void store_apart(Real value, uint at, StackEntry own, StackedProducts args, global uint* diagonals,
                               global float* rests) {
  if (own.row - own.column < LANES)
    diagonals[own.matrix * args.rows.value + own.row] = lane_of(bits_of(value), own.row - own.column);
  store(count_from(own.column) == splat_word(own.row) ? splat(0) : value, rests, at);
}

// In place.
VECTOR_KERNEL void scale_stack(Launch launch, StackedProducts args, global Status* status, global const float* factors,
                               global float* stack) {
  const uint at = first_lane(launch);
  if (at >= launch.end) return;
  store(times(load(stack, at), splat(factors[stack_entry_at(at, args).matrix])), stack, at);
}

// From X'X to G.
VECTOR_KERNEL void finish_gram(Launch launch, StackedProducts args, global Status* status, global const float* parts,
                               global const float* maxima, global uint* diagonals, global float* rests) {
  const uint at = first_lane(launch);
  if (at >= launch.end) return;
  const StackEntry own = stack_entry_at(at, args);
  store_apart(product_at(own, args, parts, maxima, status), at, own, args, diagonals, rests);
}

// From R R to P. Off the diagonal, G G = R R + (d(row) + d(column)) R, and on it R R + d d.
VECTOR_KERNEL void finish_polynomial(Launch launch, StackedProducts args, global Status* status,
                                     global const float* parts, global const float* maxima,
                                     global const float* gram_diagonals, global const float* gram_rests,
                                     global uint* diagonals, global float* rests) {
  const uint at = first_lane(launch);
  if (at >= launch.end) return;
  const StackEntry own = stack_entry_at(at, args);
  const Word columns = count_from(own.column);
  const Word row = splat_word(own.row);
  const Real of_row = splat(gram_diagonals[own.matrix * args.rows.value + own.row]);
  const Real of_columns = load(gram_diagonals, own.matrix * args.rows.value + own.column);
  const Real gram = columns == row ? of_row : load(gram_rests, at);
  const Real square =
      times_plus(columns == row ? of_row : of_row + of_columns, gram, product_at(own, args, parts, maxima, status));
  const Real value = fma(splat(2.0315F), square, fma(splat(-4.775F), gram, columns == row ? splat(3.4445F) : splat(0)));
  store_apart(checked_and_floored(value, status), at, own, args, diagonals, rests);
}

// From X R to X P, in place.
VECTOR_KERNEL void finish_iteration(Launch launch, StackedProducts args, global Status* status,
                                    global const float* parts, global const float* maxima,
                                    global const float* diagonals, global float* stack) {
  const uint at = first_lane(launch);
  if (at >= launch.end) return;
  const StackEntry own = stack_entry_at(at, args);
  const Real diagonal = load(diagonals, own.matrix * args.columns.value + own.column);
  const Real value = fma(load(stack, at), diagonal, product_at(own, args, parts, maxima, status));
  store(checked_and_floored(value, status), stack, at);
}
