// Indexes for the product C = A B, summed over k. A convolution is an implicit GEMM: no matrix of patches is stored.
//
// Invariant  Each entry of C is one chain of fma over k, from 0 and in order, within one part. A term whose operand
//            is padding changes no bit, so a kernel may add it or skip it.
// Defines    DIRECTION: kForward, kInputGradient or kWeightGradient, as 0, 1 or 2. INTEGER: 0 or 1.
// Segments   k passes through segments: the channels of one tap, or the samples of one pixel. Within a segment, the
//            indexes into A and B each grow by a fixed stride.
#define FORWARD (DIRECTION == 0)
#define INPUT_GRADIENT (DIRECTION == 1)
#define WEIGHT_GRADIENT (DIRECTION == 2)
#define A_ALONG_K (INTEGER || !FORWARD)
#define B_ALONG_K WEIGHT_GRADIENT

// An entry of A in the row that sums the biases' gradient.
#define ONE (INTEGER ? 0x1.020202p-125F : 1.0F)  // the first has the bits 0x01010101

// The index that stands for an entry of 0, such as padding. It stays negative through the strides of any segment.
#define NOWHERE (-0x7FFFFFFF)

// A tap is (channel, y, x) of a filter. A place is (sample, y, x), and stands for the corner of its window.
typedef struct {
  uint first;
  uint y;
  uint x;
} Offsets;

static inline Offsets offsets_of_tap(Product args, uint tap) {
  const uint offset = quotient(tap, args.tap_channels);
  const Offsets own = {rest_of(tap, args.tap_channels), quotient(offset, args.filter_width) * args.dilation_y,
                       rest_of(offset, args.filter_width) * args.dilation_x};
  return own;
}

static inline Offsets offsets_of_place(Product args, uint place) {
  const uint pixel = quotient(place, args.samples);
  const uint y = quotient(pixel, args.place_width);
  const uint x = rest_of(pixel, args.place_width);
  const Offsets own = {rest_of(place, args.samples),
                       INPUT_GRADIENT ? y + args.padding_y : y * args.stride_y.value - args.padding_y,
                       INPUT_GRADIENT ? x + args.padding_x : x * args.stride_x.value - args.padding_x};
  return own;
}

// The value of the image that a tap sees from a place.
static inline int index_seen(Product args, Offsets tap, Offsets place) {
#if INPUT_GRADIENT
  // The output that read this input through this tap, if there is one.
  const int strided_y = place.y - tap.y;
  const int strided_x = place.x - tap.x;
  const uint y = quotient(strided_y, args.stride_y);
  const uint x = quotient(strided_x, args.stride_x);
  const bool exists = ((strided_y | strided_x) >= 0) & (y * args.stride_y.value == strided_y) &
                      (x * args.stride_x.value == strided_x) & (tap.first < args.channels);
#else
  const uint y = place.y + tap.y;
  const uint x = place.x + tap.x;
  const bool exists = true;
#endif
  const int index = ((tap.first * args.height + y) * args.width + x) * args.samples.value + place.first;
  return exists & (y < args.height) & (x < args.width) ? index : NOWHERE;
}

static inline int image_index(Product args, uint tap, uint place) {
  return index_seen(args, offsets_of_tap(args, tap), offsets_of_place(args, place));
}

static inline int a_index(Product args, uint row, uint k) {
  if (WEIGHT_GRADIENT) return image_index(args, row, k);
  if (!A_ALONG_K) return k * args.weight_columns + row;
  return (quotient(k, args.weight_line) * args.rows + row) * args.weight_line.value + rest_of(k, args.weight_line);
}

static inline int b_index(Product args, uint k, uint column) {
#if WEIGHT_GRADIENT
  return column < args.filters ? (int)(column * args.depth + k) : NOWHERE;
#else
  return image_index(args, k, column);
#endif
}

static inline uint a_stride(Product args) { return A_ALONG_K ? 1 : args.weight_columns; }
static inline uint b_stride(Product args) {
  return WEIGHT_GRADIENT ? 1 : args.height * args.width * args.samples.value;
}

static inline uint segment_end(Product args, uint k) {
  if (WEIGHT_GRADIENT) return k - rest_of(k, args.samples) + args.samples.value;
  const uint channel = rest_of(k, args.tap_channels);
  return k - channel + (channel < args.channels ? args.channels : args.tap_channels.value);
}

typedef struct {
  uint row;
  uint column;
  uint begin;  // of k
  uint end;
  uint c_offset;
} Tile;

// Tiles are numbered down the rows first, so that neighbours read the same columns of B.
static inline Tile tile_at(uint number, Product args, uint rows, uint tile_rows, uint tile_columns) {
  const uint down = (rows + tile_rows - 1) / tile_rows;
  const uint across = (args.columns + tile_columns - 1) / tile_columns;
  const uint part = number / down / across;
  const Tile tile = {number % down * tile_rows, number / down % across * tile_columns, part * args.part_depth,
                     min((part + 1) * args.part_depth, args.depth), args.c_offset + part * args.part_stride};
  return tile;
}

// Gives the next k that has work. A tile within one pixel skips the taps that fall outside the image.
static inline uint past_padding(Product args, Tile tile, uint tile_columns, uint k) {
  if (WEIGHT_GRADIENT || rest_of(tile.column, args.samples) + tile_columns > args.samples.value) return k;
  while (k < tile.end && b_index(args, k, tile.column) < 0) k = segment_end(args, k);
  return k;
}

// Applies the epilogue, and stores. A sum outside C is treated as a 0 at C's first entry, and is not stored.
static inline void store_entries(Real sums, Product args, Tile tile, uint row, uint column, bool is_inside,
                                 global const float* extra, global const float* maxima, Batch c, Word* largest) {
  const uint index = is_inside ? row * args.columns + column : 0;
  Epilogue epilogue = args.epilogue;
  // Each direction uses only some of the actions, and this tells the compiler.
  if ((!FORWARD && epilogue.action == kBiasAndRelu) || (!INPUT_GRADIENT && epilogue.action == kReluBackward))
    epilogue.action = kRelu;
#if INTEGER
  const Real values = apply_integer_epilogue(is_inside ? sums : splat(0), args, epilogue, is_inside ? row : 0,
                                             is_inside ? column : 0, maxima, extra, largest);
#else
  const Real values = apply_epilogue(is_inside ? sums : splat(0), epilogue, extra, is_inside ? row : 0, index, largest);
#endif
  if (is_inside) store_batch(values, c, tile.c_offset + index);
}
