// What most training kernels need: indexes, and the way that every value goes into memory.

static inline uint quotient(uint n, Divisor divisor) { return mul_hi(2 * n, divisor.magic) >> divisor.shift; }
static inline uint rest_of(uint n, Divisor divisor) { return n - quotient(n, divisor) * divisor.value; }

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

// Floors a value, and raises the alarm if it is not finite. Nothing that is computed after an alarm is ever used.
static inline Real settled(Real value, Launch launch, global Report* report) {
  if (largest_lane(magnitude_bits(value)) >= kInfinityBits) atomic_min(&report->alarm, launch.step);
  return floored(value);
}

// `slope` times the value where `sign` is not positive: a rectifier, or its gradient.
static inline Real sloped(Real value, Real sign, float slope) {
  return sign > 0.0F ? value : times(value, splat(slope));
}

static inline Real finished(Real sum, Finish finish, global const float* extra, uint row, uint index, Launch launch,
                            global Report* report) {
  if (finish.action == kKeepRaw) return sum;
  const Real value =
      settled(finish.action == kAddBiasAndRectify ? sum + extra[finish.bias + row] : sum, launch, report);
  return sloped(value, finish.action == kGate ? load(extra, index) : value, finish.slope);
}
