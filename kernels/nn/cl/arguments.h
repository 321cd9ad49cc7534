// What the host tells the training kernels. This file is both C++ and OpenCL C.
//
// A batch of activations is a matrix of floats: one row for each (channel, y, x), one column for each sample. Columns
// beyond the batch's samples are padding: their gradients are 0, so they add nothing to any sum. A place is one
// position of one sample. Kernels that treat all places alike also serve a batch whose places lie in another order.
#ifndef BURRO_KERNELS_NN_CL_ARGUMENTS_H
#define BURRO_KERNELS_NN_CL_ARGUMENTS_H

#ifndef __OPENCL_VERSION__
#include <cstdint>

namespace burro::nn {

using uint = std::uint32_t;

// kI8x4 is a word of four signed bytes. Kernels move such words as floats, and never compute with them as such.
// A value of kBF16, the upper 16 bits of a float, is called a half.
enum class ElementType : uint { kF32, kI8x4, kU32, kU8, kBF16 };
#else
typedef uint ElementType;
#endif

// For n < 2^31: n / value == (2n * magic) >> (32 + shift).
typedef struct {
  uint value;
  uint magic;
  uint shift;
} Divisor;

// A launch does the lanes, or the tiles, from `first` to before `end`.
typedef struct {
  uint first;
  uint end;
} Launch;

// What changes from one pass to the next. A pass takes one batch through the net. Kernels read this from the status,
// and so a recording of their launches serves every pass.
typedef struct {
  uint step;                // of training, from 1; a test has that of the step before it
  uint live;                // columns that hold samples
  uint position;            // of the first of them in the order of samples
  uint slot;                // where in the status their scores go
  uint draw;                // makes this pass's random numbers differ from those of others
  float rate;               // -1 in a pass that only refreshes the running statistics
  float first_correction;   // Adam's 1 / (1 - beta1^t)
  float second_correction;  // and 1 / sqrt(1 - beta2^t)
} PassInfo;

enum { kPassesOfARun = 8 };
typedef struct {
  PassInfo of_pass[kPassesOfARun];
} PassInfos;

// The start of the buffer that the host reads back. Slots of scores follow it.
typedef struct {
  uint alarm;  // the first step that met a value that is not finite
  uint state_sum_low;
  uint state_sum_high;
  uint unused[5];
  PassInfo pass;
} Status;

// A slot has these rows, each with one column for each sample.
enum { kLossRow, kHitRow, kLabelScoreRows };
enum { kWeightRow = kLabelScoreRows };  // stays 0 unless the classes have weights
enum { kAbsoluteErrorRow, kSquaredErrorRow, kDissimilarityRow, kScoreRows };

typedef struct {
  Divisor columns;
  Divisor width;
  Divisor height;
} Grid;

// A batch lies as [channel][position / n][sample][position % n], where n is the samples' stride: 1, or all positions.
typedef struct {
  Divisor samples;
  Divisor sample_stride;
} BatchLayout;

// Names a stream of random numbers.
typedef struct {
  uint seed_low;
  uint seed_high;
  uint number;
} RandomStream;

// What a kernel does with a sum before it stores it. `extra` is one of its buffers.
enum {
  kKeepRaw,       // nothing: the sum is one part of a longer one
  kRelu,          // floors it, and multiplies it by the slope unless it is positive
  kBiasAndRelu,   // the same, after adding extra[bias + row]
  kReluBackward,  // floors it, and multiplies it by the slope unless the ReLU's output, in `extra`, is positive
};
typedef struct {
  uint action;
  uint bias;
  float slope;  // of the ReLU below 0; 1 if there is none
} Epilogue;

// Arithmetic 2 rounds a matrix to bytes from -127 to 127, in up to three forms. Each is padded with zeros.
//
//   quads     [plane][row / 4][column][row % 4]   for sums down the rows; columns a period apart share a scale
//   columns   [column][plane][row]                the same bytes, for weights, which are a product's A
//   lines     [plane][row][column]                for sums along the rows; a row has one scale, in all planes
//
// A scale is 1/127 of the largest magnitude that shares it. Those maxima lie in one buffer, for a whole pass.
// The signs, for a ReLU's gradient, have a byte for each word of the quads, with a bit for each positive value.
// A batch of 4 or 8 would leave most of its lines as padding. So they hold its images cut into bands, as further
// samples.
enum { kMakesLines = 1, kMakesSigns = 2, kMakesQuads = 4, kRoundsAtRandom = 8, kMakesColumns = 16 };
enum { kLinesOfALane = 32, kColumnsOfAPiece = 1024, kLanesOfAPiece = 16, kQuadsOfAWeightLane = 4 };
typedef struct {
  uint offset;  // of the matrix in its buffer
  uint planes;
  Divisor rows;       // of a plane
  Divisor row_quads;  // of a plane, padded to 16 rows
  uint columns;
  Divisor period;          // of columns
  Divisor padded_period;   // in the lines, a multiple of 16
  Divisor padded_columns;  // likewise
  uint band_step;          // in columns, from one band to the next; all of them, if there is only one
  uint band_start;         // the columns of padding with which the first band begins
  uint row_maxima;         // offsets among the maxima
  uint column_maxima;
  Divisor stacked_rows;  // in measuring: each so many rows, a multiple of 32, have maxima of their own for the columns
  uint flags;
  uint key;            // of the random bits
  BatchLayout layout;  // which numbers the values for those bits
} Rounding;

// All weights are measured in one launch and rounded in another, since each launch costs the host as much as a layer's
// weights cost a GPU. A buffer lists them.
enum { kMeasuringLanes, kRoundingLanes };
typedef struct {
  Rounding matrix;
  uint first_lanes[2];  // of the two launches
  uint quads;           // offsets in the buffer of all rounded weights, in words
  uint lines;
  uint columns;
} ListedWeights;

typedef struct {
  uint count;
} WeightsList;

// Where the scales of an integer product's rows and columns are, among the maxima. Each repeats with its period.
typedef struct {
  uint row_maxima;
  uint column_maxima;
  Divisor row_period;
  Divisor column_period;
} QuantizationScales;

// The three matrix products of a convolution. A dense layer is a convolution of one pixel.
//
//                      C's rows       C's columns      summed over    A          B
//   kForward           filter         (y, x, sample)   tap            weights    input
//   kInputGradient     input channel  (y, x, sample)   tap            weights    output's gradient
//   kWeightGradient    tap            filter           (y, x, sample) input      output's gradient
//
// A tap is (filter row, filter column, channel). Weights are a matrix with a row for each tap of the input, then the
// biases, and a column for each filter, padded with zeros to `weight_columns`.
//
// If the epilogue is kKeepRaw, the parts are the result. So matrices that are stacked along k make one launch.
//
// An integer product has the same form, but each entry of A and B is a word of four bytes that are neighbours in the
// sum. So its channels, filters or samples, whichever it sums over, are counted in words. Its weights always lie along
// k, as tensor cores and AMX need them.
enum { kForward, kInputGradient, kWeightGradient };
typedef struct {
  uint direction;
  uint rows;
  uint columns;
  uint depth;
  uint part_depth;   // the sum is cut into parts this long, each with a C of its own
  uint part_stride;  // from one C to the next
  uint bias_rows;    // 1 if a weight gradient has one more row, for which A is all ones
  uint a_offset;
  uint b_offset;
  uint c_offset;
  uint filters;
  uint weight_columns;
  Divisor weight_line;  // of weights that lie along k: [k / weight_line][row][k % weight_line]
  // The image that the taps slide over: B, but A for a weight gradient.
  uint channels;
  uint height;
  uint width;
  Divisor tap_channels;  // `channels`, but padded like the weights for an input gradient
  Divisor filter_width;
  Divisor samples;      // columns of a batch
  Divisor place_width;  // the range of x in (y, x, sample)
  Divisor stride_y;
  Divisor stride_x;
  uint padding_y;
  uint padding_x;
  uint dilation_y;
  uint dilation_x;
  Epilogue epilogue;
  ElementType operands;  // of A and B
  QuantizationScales scales;
} Product;

// Adds the parts of sums that were cut along k.
typedef struct {
  uint parts;
  uint part_stride;
  uint out_offset;
  uint into_slot;  // if 1, the pass's slot is added to the offset
  Divisor row_length;
  Epilogue epilogue;
} SplitKReduce;

typedef struct {
  SplitKReduce reduce;
  uint rows;  // without that of the biases
  QuantizationScales scales;
} IntegerSplitKReduce;

enum { kByteLevels = 256 };
typedef struct {
  Divisor columns;
  Divisor pixels;
  uint rows;
  uint are_bytes;
  uint standardizes;
} Gather;

// Sample by sample, out(y, x) = in(y + dy, x + dx), where dy is least_y plus a random number below choices_y.
typedef struct {
  Grid to;
  uint from_height;
  uint from_width;
  int least_y;
  int least_x;
  uint choices_y;
  uint choices_x;
  uint flips;
  uint is_backward;  // undoes the move
  float fill;        // of what lies outside
  RandomStream stream;
} Move;

// One stage of a Fourier transform: it joins `radix` transforms of length `joined` into one.
typedef struct {
  Divisor columns;
  Divisor kept;    // the lanes of one signal
  Divisor stride;  // length / (joined * radix)
  Divisor joined;
  uint length;
  uint radix;
  uint imaginary;  // where the imaginary parts begin, in the input and in the output
  uint takes_real;
  uint gives_squares;  // of the magnitudes
} FourierStage;

// Real signals, and the longer complex ones that stand for them. Both lie as [signal][place][column].
typedef struct {
  Divisor columns;
  Divisor length;
  Divisor padded;  // the length of a complex signal
  uint imaginary;
  uint offset;       // of the real signals in their buffer
  uint used;         // later places count as 0
  uint is_reversed;  // the real signals run backwards, as the taps of a filter do
  float scale;       // 1 / padded
  Divisor lines;     // signals of one channel
  uint has_bias;
  uint bias;  // its offset in the state
} Twist;

// The spectra of a batch's signals, and those of its channels' filters, which lie as [frequency][channel].
typedef struct {
  Grid signals;
  uint imaginary;
  uint channels;
  Divisor pitch;  // the channels, with their padding
  float sign;     // of the filters' imaginary parts
} Spectra;

typedef struct {
  BatchLayout layout;
  uint drop_below;  // dropout: the share dropped, times 2^32
  float scale;      // of what is kept, or of the noise
  RandomStream stream;
} Noise;

typedef struct {
  float slope;       // of the rectifier that follows; 1 if there is none
  uint undoes_relu;  // the sum is the gradient of that rectifier's output
} Sum;

// A side with a gap after each row is a window into longer rows. It begins at the pass's position.
typedef struct {
  uint from;  // offsets in the two buffers
  uint to;
  Divisor row_length;
  uint from_gap;
  uint to_gap;
} Copy;

enum { kRectifier, kLearnedRectifier, kElu, kSigmoid, kTanh, kScaledTanh, kGelu, kSilu, kTanhGelu, kRelu6 };
typedef struct {
  uint function;
  float slope;
  uint slopes;  // where the learned ones are in the state
  Divisor channel_length;
  uint has_factor;  // backward: the gradient is the product of two batches
} Activation;

enum { kMeanOfWindow, kLargestOfWindow, kSumOfWindow };
typedef struct {
  Grid in;
  Grid out;
  uint window_height;
  uint window_width;
  Divisor stride_y;
  Divisor stride_x;
  uint reduction;
  float slope;  // of a rectifier before a max-pool; 1 if there is none
  uint padding_y;
  uint padding_x;
} Pool;

// A convolution whose filters each see one group of the channels. Its weights lie as a product's do, with a row for
// each tap of a group.
enum { kTapsOfALane = 9 };
typedef struct {
  Grid in;
  Grid out;
  Divisor group_channels;
  Divisor group_filters;
  Divisor filter_width;
  uint filter_height;
  Divisor stride_y;
  Divisor stride_x;
  uint padding_y;
  uint padding_x;
  uint dilation_y;
  uint dilation_x;
  uint weights;  // their offset in the state, and in the gradients
  uint weight_columns;
  Divisor filters;
  uint entries;   // of the weights and biases, without padding
  Divisor lanes;  // that share the sum for one entry; a multiple of kChannelLanes
  Epilogue epilogue;
} Grouped;

// Two sums over each channel: of a, and of a * b.
enum {
  kSpreadSums,  // a = b = x - the channel's first value
  kNormSums,    // a = the gradient, b = x - mean
  kSlopeSums,   // a = the gradient, b = min(x, 0)
  kPlainSums,   // a = the gradient, b = x
};
enum { kChannelLanes = 64 };
typedef struct {
  uint terms;
  uint channels;
  uint channel_length;
  Divisor lanes;  // a multiple of kChannelLanes
  Divisor columns;
} ChannelSums;

// The statistics that batch norm keeps of each channel during a pass. norms/norm.cl defines the projection.
enum { kMean, kInverseDeviation, kScale, kMeanGradient, kProjection, kNormStats };
typedef struct {
  uint weight;  // offsets in the state, and of the same tensors in the gradient
  uint bias;
  uint running_mean;
  uint running_variance;
  uint pixels;
  Divisor channel_length;
  Divisor columns;
  uint uses_batch;  // its statistics, rather than the running ones
  float slope;      // forward: of the rectifier that follows. Backward: of the one before.
  uint has_addend;  // forward: it comes before that rectifier
} Norm;

// Layer, RMS and group norm see a batch as an array [group][row][column], and normalise each slice along the rows.
typedef struct {
  uint weight;  // offsets in the state, and of the same tensors in the gradient
  uint bias;
  uint has_bias;
  Divisor channel_length;
  Divisor columns;
  Divisor rows;
  Divisor slices;  // groups * columns
  Divisor parts;   // of each sum over a slice
  uint is_backward;
  uint has_addend;
  uint is_centred;  // if not, a slice's mean counts as 0
  float epsilon;
} SliceNorm;

// A learned table with a row for each channel, and a column for each token or position.
typedef struct {
  uint offset;  // in the state, and in the gradients
  uint pitch;
  Divisor entries;
  Divisor channels;
  Divisor columns;    // of the batch
  Divisor positions;  // of a sample
  Divisor places;     // positions * columns
  Divisor run;        // of a merge sort; or the most sorted places that one lane adds up
  uint is_tied;       // the gradients already hold that of another layer with the same table
} Lookup;

// Attention's operands are so many queries, as many keys, and then values, whose factor is 1.
typedef struct {
  uint count;
  float of_queries;
  float of_keys;
} QueryKeyFactors;

// out[plane][column][row] = in[plane][row][column] * factor. Rows from `rows` to `padded_rows` give zeros.
typedef struct {
  uint rows;
  uint padded_rows;  // a multiple of 4
  uint in_plane;     // strides
  uint in_row;
  uint out_plane;
  uint out_column;
  Divisor columns;
  Divisor row_quads;
  QueryKeyFactors factors;  // by plane
} Transpose;

// Attention's arrays have their positions last. The positions are cut into spans, and those into blocks. Each op is one
// hop, in which a position meets one span of the others.
enum { kAttentionBlock = 64, kAttentionSpan = 256 };
typedef struct {
  Divisor heads;
  uint head_size;
  uint positions;
  Divisor places;        // `positions`, padded to whole vectors
  uint pitch;            // from one channel to the next
  uint operands_stride;  // from one sample to the next
  uint outputs_stride;
  uint statistics_stride;
  uint all_heads;  // of all samples
  uint spans;
  uint hop;
  uint is_causal;
  uint is_window;  // forward only: the queries are just `places` of them, from the pass's position on
} Attention;

// Attention in bytes. Each head of each operand is rounded into a record of its own, which attention/bytes.cl lays out.
// An op is one hop, in which each position meets the others from `first_other` to before `end_other`.
enum { kMostHeadSize = 256 };
typedef struct {
  Divisor heads;
  Divisor all_heads;  // of all samples
  uint head_size;
  uint words;  // of four channels, padded to a multiple of 8
  uint positions;
  uint places;           // `positions`, padded to whole vectors
  uint padded;           // likewise, to whole blocks
  Divisor lanes;         // of a head
  uint pitch;            // from one channel to the next
  uint operands_stride;  // from one sample to the next
  uint outputs_stride;
  uint first_other;
  uint end_other;
  uint is_causal;
  uint is_window;      // forward only: the queries are those from the pass's position on
  float query_factor;  // 1 / sqrt(head size)
  uint key;            // of the random bits that round the gradient
} ByteAttention;

typedef struct {
  uint head_size;
  Divisor places;  // positions * columns
} HeadProducts;

// A projection has `heads` queries, and then `heads / sharers` keys and as many values. Attention's operands have
// `heads` of each.
typedef struct {
  Divisor heads;
  Divisor sharers;  // the queries that share a key and a value
  uint head_size;
  Divisor places;
  BatchLayout layout;
  uint is_window;  // the columns are neighbouring positions, from the pass's on
  uint rotates;
  uint has_norms;
  uint query_weight;  // offsets of the norms' weights in the state, and in the gradients
  uint key_weight;
  float epsilon;
} HeadOperands;

typedef struct {
  uint rows;
  Divisor columns;
  uint positions;
} PositionScore;

typedef struct {
  PositionScore places;
  uint weight_parts;
  float kept;        // 1 - smoothing
  float spread;      // smoothing / classes
  float ignored;     // the label of the places that do not count
  uint weighs_hits;  // a hit counts as the mean weight of the batch's places, and not as 1
} WeightedScore;

// Cross-entropy over many classes, which are cut into parts.
enum { kPartLargest, kPartGuess, kPartTotal, kPartOfLabel, kPartSpread, kPartRows };
enum { kPlaceLargest, kPlaceFactor, kPlaceShare, kPlaceRows };
typedef struct {
  WeightedScore score;
  Divisor places;
  uint parts;
  uint part_length;
  float all_spread;  // the sum over the classes of spread * weight
} WideScore;

typedef struct {
  uint rows;
  Divisor columns;
  uint groups;      // of rows, each summed by itself
  float parameter;  // Huber's delta, or the weight of a positive target
} PointwiseScore;

typedef struct {
  uint rows;
  Divisor columns;
  uint groups;  // of rows, each summed by itself
  float absolute_weight;
  float squared_weight;
  uint has_dissimilarity;
} Score;

enum { kScales = 5, kFarthestTap = 16, kWindowTaps = 2 * kFarthestTap + 1, kMoments = 4, kSlopes = 3 };
typedef struct {
  Grid grid;
  Divisor size;  // of a batch of images
  uint rows;
  float weight;  // in the loss
} Similarity;

enum { kSgdRule, kAdamRule, kAdamWRule, kRootMeanSquareRule, kAdadeltaRule, kMuonRule };
typedef struct {
  uint rule;
  uint begin;    // of the launch's values in the state
  uint trained;  // the count of trained values in the state; running statistics follow
  uint first;    // where the two moments of the optimizer begin in the state
  uint second;
  float momentum;
  float square_decay;  // the second moment becomes square_decay * itself + square_share * gradient^2
  float square_share;
  float epsilon;
  float weight_decay;
  uint nesterov;
  uint clips;
} Update;

// Muon stacks its matrices of one shape: [matrix][row][column]. Each lies with its longer side down, padded with zeros.
typedef struct {
  uint offset;  // in the state, and in the gradients
  uint row_stride;
  uint column_stride;
} StackedMatrix;

typedef struct {
  Divisor padded_rows;
  Divisor padded_columns;
  uint rows;
  uint columns;
  uint first;  // where the first moments begin in the state
  float momentum;
  float weight_decay;
  uint clips;
} Muon;

// The products of two stacks, matrix by matrix: [matrix][part][row][column].
typedef struct {
  Divisor rows;
  Divisor columns;
  uint parts;
  uint are_bytes;
  uint row_maxima;  // for bytes: offsets of the maxima of all the stack's rows, and of all its columns
  uint column_maxima;
} StackedProducts;

enum { kClipLanes = 256 };
typedef struct {
  uint trained;
  Divisor lanes;  // a multiple of kClipLanes
  float greatest_norm;
} Clip;

enum { kEpochLanes = 32, kEpochTurns = 128 };
typedef struct {
  uint model_size;
  uint state_size;
} EpochEnd;

#ifndef __OPENCL_VERSION__
}  // namespace burro::nn
#endif

#endif
