// What most training kernels need: index arithmetic, and the check and floor that precede every store.

static inline uint quotient(uint n, Divisor divisor) { return mul_hi(2 * n, divisor.magic) >> divisor.shift; }
static inline uint rest_of(uint n, Divisor divisor) { return n - quotient(n, divisor) * divisor.value; }

// How many of first, first + stride, ... lie below `end`. Only in a counted loop can a compiler read ahead.
static inline uint turns_from(uint first, uint end, Divisor stride) {
  return quotient(end + stride.value - 1 - first, stride);
}

typedef struct {
  uint channel;
  uint y;
  uint x;
  uint column;
} Cell;

static inline Cell cell_at(uint index, Grid grid) {
  const uint row = quotient(index, grid.columns);
  const uint line = quotient(row, grid.width);
  const Cell cell = {quotient(line, grid.height), rest_of(line, grid.height), rest_of(row, grid.width),
                     rest_of(index, grid.columns)};
  return cell;
}

static inline uint index_in(Grid grid, uint channel, uint y, uint x, uint column) {
  return ((channel * grid.height.value + y) * grid.width.value + x) * grid.columns.value + column;
}

typedef struct {
  Word row;  // counts (channel, y, x)
  Word sample;
} Coordinates;

// Of the values from this index on. Random numbers follow these, so that they are the same in each layout.
static inline Coordinates coordinates_at(uint index, BatchLayout layout) {
  const uint line = quotient(index, layout.sample_stride);
  const uint row = quotient(line, layout.samples) * layout.sample_stride.value + rest_of(index, layout.sample_stride);
  const uint sample = rest_of(line, layout.samples);
  const bool is_by_sample = layout.sample_stride.value == 1;
  const Coordinates found = {is_by_sample ? splat_word(row) : count_from(row),
                             is_by_sample ? count_from(sample) : splat_word(sample)};
  return found;
}

// The index is a multiple of 4.
static inline void store_four_words(uint a, uint b, uint c, uint d, global float* values, uint index) {
#ifdef __OPENCL_VERSION__
  *(global uint4*)(values + index) = (uint4)(a, b, c, d);
#else
  const uint words[] = {a, b, c, d};
  __builtin_memcpy(values + index, words, sizeof words);
#endif
}

// Gives 0 in the columns that are padding, and hold no sample.
static inline Real if_live(Real value, uint column, global const Status* status) {
  return count_from(column) < splat_word(status->pass.live) ? value : splat(0);
}

// Raises the alarm for magnitudes that are not finite. Nothing that is computed after an alarm is ever used.
// The maxima of a producer's output raise it too, unless a NaN could be lost on the way to a half. Without this branch,
// its loads can go ahead.
static inline void flag_if_not_finite(Word magnitudes, global Status* status) {
#if defined(PRODUCER) && (!HALVES || CONVERTS_TO_HALVES)
  return;
#endif
  if (any_at_least(magnitudes, kInfinityBits)) atomic_min(&status->alarm, status->pass.step);
}

// Every computed value passes through this, or through an epilogue, on its way to memory.
static inline Real checked_and_floored(Real value, global Status* status) {
  flag_if_not_finite(magnitude_bits(value), status);
  return floored(value);
}

#if defined(__OPENCL_VERSION__) && CONVERTS_TO_HALVES
static inline void store_batch(Real value, Batch batch, uint index) {
  *(global uint2*)(batch + index) = (uint2)(pair_of_halves(value.lo), pair_of_halves(value.hi));
}

static inline Real as_stored(Real value, Batch batch) {
  return from_pairs((uint2)(pair_of_halves(value.lo), pair_of_halves(value.hi)));
}
#else
// Its upper half is the nearest bf16, and of two the even one.
static inline Word bits_for_half(Real value) { return bits_of(value) + 0x7FFFU + (bits_of(value) >> 16 & 1U); }

static inline void store_batch(Real value, Batch batch, uint index) {
  if (HOLDS_HALVES(batch)) {
    store_upper_halves(bits_for_half(value), batch, index);
  } else {
    store(value, FLOATS_OF(batch), index);
  }
}

// A fused kernel rounds where the plain ones would have stored.
static inline Real as_stored(Real value, Batch batch) {
  return HOLDS_HALVES(batch) ? from_bits(bits_for_half(value) & 0xFFFF0000U) : value;
}
#endif

// `slope` times the value where `sign` is not positive: a rectifier, or its gradient.
static inline Real sloped(Real value, Real sign, float slope) {
  return sign > 0.0F ? value : times(value, splat(slope));
}

// Adds the bias and applies the ReLU, or the ReLU's gradient, to a finished sum. It raises `largest`, which the caller
// gives to flag_if_not_finite() once, at its end: a branch here would stop a GPU from reading ahead.
static inline Real apply_epilogue(Real sum, Epilogue epilogue, global const float* extra, uint row, uint index,
                                  Word* largest) {
  const Real biased = sum + (epilogue.action == kBiasAndRelu ? extra[epilogue.bias + row] : 0);
  *largest = max(*largest, magnitude_bits(biased));
  const Real value = floored(biased);
  const Real result = sloped(value, epilogue.action == kReluBackward ? load(extra, index) : value, epilogue.slope);
  return epilogue.action == kKeepRaw ? sum : result;
}
