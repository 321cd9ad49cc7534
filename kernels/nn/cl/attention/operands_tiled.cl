// make_operands and its backward for GPUs. A work-group holds one head at some places, and so reads it only once.
//
// Defines  BACKWARD: 0 or 1. HEAD_SIZE, which is even. HAS_NORMS: 0 or 1. LANES is 4.
#define ITEMS_ACROSS 8
#define ITEMS_DOWN 16
#define PAIRS (HEAD_SIZE / 2)
#define OWN_PAIRS ((PAIRS + ITEMS_DOWN - 1) / ITEMS_DOWN)
#define FOR_OWN_PAIRS \
  _Pragma("unroll") for (uint i = 0, low = get_local_id(0) / ITEMS_ACROSS; i < OWN_PAIRS; ++i, low += ITEMS_DOWN)
#define EXISTS (PAIRS % ITEMS_DOWN == 0 || low < PAIRS)

typedef float4 HeadValues[HAS_NORMS ? HEAD_SIZE : 1][ITEMS_ACROSS];

static inline void share_pair(Pair pair, uint low, local HeadValues values) {
  values[low][get_local_id(0) % ITEMS_ACROSS] = pair.low;
  values[low + PAIRS][get_local_id(0) % ITEMS_ACROSS] = pair.high;
}

// One chain of fma for each place, down the channels. It is 0 if it is not wanted.
static inline Real sum_of_products(bool is_wanted, local HeadValues a, local HeadValues b, local float4* sums) {
  const uint item = get_local_id(0);
  barrier(CLK_LOCAL_MEM_FENCE);
  if (item < 4 * ITEMS_ACROSS) {
    float sum = 0;
#pragma unroll 16
    for (uint i = 0; i < (is_wanted ? HEAD_SIZE : 0); ++i)
      sum = fma(((local float*)a[i])[item], ((local float*)b[i])[item], sum);
    ((local float*)sums)[item] = sum;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  return sums[item % ITEMS_ACROSS];
}

kernel __attribute__((reqd_work_group_size(ITEMS_ACROSS * ITEMS_DOWN, 1, 1))) void tiled(
    Launch launch, HeadOperands args, global Status* status, global const float* restrict state,
    global const uint* restrict steps, ConstBatch APART projected,
#if BACKWARD
    ConstBatch APART of_operands, Batch APART normalized, Batch APART of_norms,
#endif
    Batch APART out) {
  local HeadValues shared[1 + BACKWARD];
  local float4 sums[ITEMS_ACROSS];
  const uint tiles = (args.places.value + 4 * ITEMS_ACROSS - 1) / (4 * ITEMS_ACROSS);
  const uint number = launch.first + get_group_id(0);
  const uint wanted = 4 * (number % tiles * ITEMS_ACROSS + get_local_id(0) % ITEMS_ACROSS);
  const uint place = min(wanted, args.places.value - 4);  // those past the last repeat it, and store nothing
  OperandHead head =
      BACKWARD ? head_of_projection(number / tiles, place, args) : head_of_operands(number / tiles, place, args);
  head.has_norm = HAS_NORMS && head.has_norm;
  const Word positions = positions_at(place, args, status);
  Word largest = 0;

  Pair x[OWN_PAIRS] = {0};
  FOR_OWN_PAIRS if (!BACKWARD || head.has_norm) x[i] =
      load_pair(projected + head.in_projection, min(low, PAIRS - 1U), args);
#if BACKWARD
  Pair g[OWN_PAIRS];
  FOR_OWN_PAIRS g[i] = load_pair(of_operands + head.in_operands, min(low, PAIRS - 1U), args);
  for (uint sharer = 1; sharer < head.sharers; ++sharer) {
    FOR_OWN_PAIRS g[i] = with_sharer(g[i], sharer, min(low, PAIRS - 1U), head, args, of_operands);
  }
#endif
  // Heads without a norm go through the barriers too, since PoCL cannot compile a barrier in a branch.
  Real factor = 1;
#if HAS_NORMS
  FOR_OWN_PAIRS if (EXISTS && head.has_norm) share_pair(x[i], low, shared[0]);
  factor = inverse_rms(sum_of_products(head.has_norm, shared[0], shared[0], sums), args, status);
#endif

#if !BACKWARD
  FOR_OWN_PAIRS if (EXISTS && wanted == place) {
    store_pair(operand_of(x[i], low, head, factor, positions, args, state, steps), out + head.in_operands, low, args,
               &largest);
  }
#else
  FOR_OWN_PAIRS if (EXISTS) {
    if (head.turns) g[i] = turned(g[i], positions * steps[low], true);
    if (wanted == place) store_pair(g[i], (head.has_norm ? of_norms : out) + head.in_projection, low, args, &largest);
  }
#if HAS_NORMS
  // From here on x holds z, and g holds g w.
  FOR_OWN_PAIRS if (EXISTS && head.has_norm) {
    x[i] = (Pair){times(x[i].low, factor), times(x[i].high, factor)};
    g[i] = (Pair){times(as_stored(floored(g[i].low), out), splat(state[head.weights + low])),
                  times(as_stored(floored(g[i].high), out), splat(state[head.weights + low + PAIRS]))};
    share_pair(x[i], low, shared[0]);
    share_pair(g[i], low, shared[1]);
  }
  const Real mean = mean_over_head(sum_of_products(head.has_norm, shared[1], shared[0], sums), args, status);
  FOR_OWN_PAIRS if (EXISTS && head.has_norm && wanted == place) {
    const Pair dx = {gradient_before_norm(g[i].low, x[i].low, mean, factor),
                     gradient_before_norm(g[i].high, x[i].high, mean, factor)};
    store_pair(x[i], normalized + head.in_projection, low, args, &largest);
    store_pair(dx, out + head.in_projection, low, args, &largest);
  }
#endif
#endif
  flag_if_not_finite(largest, status);
}
