// What most training kernels need: indexes, and the way that every value goes into memory.

static inline uint quotient(uint n, Divisor divisor) { return mul_hi(2 * n, divisor.magic) >> divisor.shift; }
static inline uint rest_of(uint n, Divisor divisor) { return n - quotient(n, divisor) * divisor.value; }

// How many of first, first + step, ... lie below `end`. A compiler can read ahead only in a loop whose turns it can
// count.
static inline uint turns_from(uint first, uint end, Divisor step) {
  return quotient(end + step.value - 1 - first, step);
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

// 0 in the columns that hold no sample.
static inline Real if_live(Real value, uint column, Launch launch) {
  return count_from(column) < splat_word(launch.live) ? value : splat(0);
}

// Raises the alarm for magnitudes that are not finite. Nothing that is computed after an alarm is ever used.
static inline void watch(Word magnitudes, Launch launch, global Status* status) {
  if (any_at_least(magnitudes, kInfinityBits)) atomic_min(&status->alarm, launch.step);
}

static inline Real settled(Real value, Launch launch, global Status* status) {
  watch(magnitude_bits(value), launch, status);
  return floored(value);
}

// `slope` times the value where `sign` is not positive: a rectifier, or its gradient.
static inline Real sloped(Real value, Real sign, float slope) {
  return sign > 0.0F ? value : times(value, splat(slope));
}

// The caller watches `largest` once it has finished all of its sums. With no branch here, a GPU can read `extra` ahead.
static inline Real finished(Real sum, Finish finish, global const float* extra, uint row, uint index, Word* largest) {
  const Real biased = sum + (finish.action == kAddBiasAndRectify ? extra[finish.bias + row] : 0);
  *largest = max(*largest, magnitude_bits(biased));
  const Real value = floored(biased);
  const Real result = sloped(value, finish.action == kGate ? load(extra, index) : value, finish.slope);
  return finish.action == kKeepRaw ? sum : result;
}
