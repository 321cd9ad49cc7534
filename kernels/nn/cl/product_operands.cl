// Where the entries of a product's matrices are. Nothing is ever copied out into columns of patches.
//
// Invariant  Each entry of C is one chain of fma over k, from 0 and in order, within one part. A term whose operand
//            is padding changes no bit, so a kernel may add it or skip it.
// Defines    DIRECTION: kForward, kInputGradient or kWeightGradient, as 0, 1 or 2. INTEGER: 0 or 1.
// Runs       k passes through runs: the channels of one tap, or the samples of one pixel. Within a run, each index
//            grows by a fixed step.
#define FORWARD (DIRECTION == 0)
#define INPUT_GRADIENT (DIRECTION == 1)
#define WEIGHT_GRADIENT (DIRECTION == 2)

// An entry of A in the row that sums the biases' gradient.
#define ONE (INTEGER ? 0x1.020202p-125F : 1.0F)  // the first has the bits 0x01010101

// The index of a zero. It stays negative through the steps of any run.
#define NOWHERE (-0x7FFFFFFF)

// The value of the image that a tap sees from a place, which is (y, x, sample).
static inline int image_index(Product job, uint tap, uint place) {
  const uint channel = rest_of(tap, job.tap_channels);
  const uint offset = quotient(tap, job.tap_channels);
  const uint offset_y = quotient(offset, job.filter_width);
  const uint offset_x = rest_of(offset, job.filter_width);
  const uint pixel = quotient(place, job.samples);
  const uint place_y = quotient(pixel, job.place_width);
  const uint place_x = rest_of(pixel, job.place_width);
#if INPUT_GRADIENT
  // The output that read this input through this tap, if there is one.
  const int strided_y = place_y + job.padding_y - offset_y;
  const int strided_x = place_x + job.padding_x - offset_x;
  const uint y = quotient(strided_y, job.stride_y);
  const uint x = quotient(strided_x, job.stride_x);
  const bool exists = ((strided_y | strided_x) >= 0) & (y * job.stride_y.value == strided_y) &
                      (x * job.stride_x.value == strided_x) & (channel < job.channels);
#else
  const uint y = place_y * job.stride_y.value + offset_y - job.padding_y;
  const uint x = place_x * job.stride_x.value + offset_x - job.padding_x;
  const bool exists = true;
#endif
  const int index = ((channel * job.height + y) * job.width + x) * job.samples.value + rest_of(place, job.samples);
  return exists & (y < job.height) & (x < job.width) ? index : NOWHERE;
}

static inline int a_index(Product job, uint row, uint k) {
#if FORWARD
  return k * job.weight_columns + row;
#elif INPUT_GRADIENT
  return (quotient(k, job.tap_channels) * job.rows + row) * job.weight_columns + rest_of(k, job.tap_channels);
#else
  return image_index(job, row, k);
#endif
}

static inline int b_index(Product job, uint k, uint column) {
#if WEIGHT_GRADIENT
  return column < job.filters ? (int)(column * job.depth + k) : NOWHERE;
#else
  return image_index(job, k, column);
#endif
}

static inline uint a_step(Product job) { return FORWARD ? job.weight_columns : 1; }
static inline uint b_step(Product job) { return WEIGHT_GRADIENT ? 1 : job.height * job.width * job.samples.value; }

static inline uint run_end(Product job, uint k) {
  if (WEIGHT_GRADIENT) return k - rest_of(k, job.samples) + job.samples.value;
  const uint channel = rest_of(k, job.tap_channels);
  return k - channel + (channel < job.channels ? job.channels : job.tap_channels.value);
}

typedef struct {
  uint row;
  uint column;
  uint begin;  // of k
  uint end;
  uint c_offset;
} Tile;

// Tiles go down first, so that neighbours share their part of B.
static inline Tile tile_at(uint number, Product job, uint rows, uint tile_rows, uint tile_columns) {
  const uint down = (rows + tile_rows - 1) / tile_rows;
  const uint across = (job.columns + tile_columns - 1) / tile_columns;
  const uint part = number / down / across;
  const Tile tile = {number % down * tile_rows, number / down % across * tile_columns, part * job.part_depth,
                     min((part + 1) * job.part_depth, job.depth), job.c_offset + part * job.part_stride};
  return tile;
}

// A tile within one pixel has nothing to add for a tap that lies outside the image.
static inline uint past_padding(Product job, Tile tile, uint tile_columns, uint k) {
  if (WEIGHT_GRADIENT || rest_of(tile.column, job.samples) + tile_columns > job.samples.value) return k;
  while (k < tile.end && b_index(job, k, tile.column) < 0) k = run_end(job, k);
  return k;
}

// Sums outside C are finished as if they were its first, and are neither stored nor watched.
static inline void finish_entries(Real sums, Product job, Tile tile, uint row, uint column, bool is_inside,
                                  global const float* extra, global const float* maxima, global float* c,
                                  Word* largest) {
  const uint index = is_inside ? row * job.columns + column : 0;
  Finish finish = job.finish;
  // Each direction uses only some of the actions, and this tells the compiler.
  if ((!FORWARD && finish.action == kAddBiasAndRectify) || (!INPUT_GRADIENT && finish.action == kGate))
    finish.action = kRectify;
#if INTEGER
  const Real values = finished_integers(is_inside ? sums : splat(0), job, finish, is_inside ? row : 0,
                                        is_inside ? column : 0, maxima, extra, largest);
#else
  const Real values = finished(is_inside ? sums : splat(0), finish, extra, is_inside ? row : 0, index, largest);
#endif
  if (is_inside) store(values, c, tile.c_offset + index);
}
