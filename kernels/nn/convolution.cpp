#include "kernels/nn/convolution.h"

#include <algorithm>

namespace burro::nn {
namespace {

uint part_length(uint depth, uint parts) {
  constexpr uint kLongestPart = 4096;  // Mesa's CPU device cuts a work-item off after 65,535 turns of its loops
  return round_up(divide_up(depth, std::max(parts, divide_up(depth, kLongestPart))), kWidestVector);
}

// A GPU is full with about 2^22 sums under way, and starved below 2^20. So a product with few entries is cut until it
// has that many, as far as its parts stay long enough to pay for adding them up.
uint part_depth_for(uint entries, uint depth) {
  constexpr uint kLongestWhole = 128;
  constexpr uint kMostParts = 256;
  const uint against_starving = std::min((1U << 20) / entries, depth / 64);
  const uint to_fill = std::min((1U << 22) / entries, depth / 512);
  const uint parts = depth <= kLongestWhole ? 1 : std::clamp(std::max(against_starving, to_fill), 1U, kMostParts);
  return part_length(depth, parts);
}

// Integer sums are exact, so these cuts change no result. They fill a GPU, and keep a part's sum within 32 bits. Only a
// weight gradient is worth a second launch as a rule.
uint part_words_for(const Product& product) {
  const uint entries = product.rows * product.columns;
  const uint parts = product.direction == kWeightGradient ? std::min((1U << 22) / entries, product.depth / 128)
                                                          : std::min((1U << 19) / entries, product.depth / 256);
  return part_length(product.depth, parts);
}

uint words_for(uint bytes) { return round_up(bytes, kWidestVector) / 4; }

// The float product of a convolution that has a word in place of every four terms.
Product integer_product(const Convolution& bytes, uint direction) {
  Convolution words = bytes;
  words.is_integer = false;
  const uint places = bytes.out_height() * bytes.out_width() * bytes.samples;
  const uint period = bytes.is_pointwise() ? places : bytes.samples;
  if (direction == kForward) words.channels = words_for(bytes.channels);
  if (direction == kWeightGradient) {
    words.samples = words_for(period);
    if (bytes.is_pointwise()) words.height = words.width = 1;
  }
  Product product = words.product(direction);
  if (direction == kInputGradient) {
    product.filters = product.weight_columns = product.channels = words_for(bytes.filters);
    product.tap_channels = divisor(product.channels);
    product.depth /= 4;
  }
  product.is_integer = 1;
  product.part_depth = part_words_for(product);
  product.scales = {.row_period = divisor(direction == kForward ? bytes.filters : bytes.channels),
                    .column_period = divisor(direction == kWeightGradient ? product.columns : period)};
  return product;
}

}  // namespace

Product Convolution::product(uint direction) const {
  if (is_integer) return integer_product(*this, direction);
  Product product{.direction = direction,
                  .filters = filters,
                  .weight_columns = weight_columns(),
                  .channels = channels,
                  .height = height,
                  .width = width,
                  .tap_channels = divisor(channels),
                  .filter_width = divisor(filter_width),
                  .samples = divisor(samples),
                  .place_width = divisor(out_width()),
                  .stride_y = divisor(stride_y),
                  .stride_x = divisor(stride_x),
                  .padding_y = padding_y,
                  .padding_x = padding_x,
                  .epilogue = {.action = kRelu, .slope = 1}};
  const uint places = out_height() * out_width() * samples;
  if (direction == kForward) {
    product.rows = filters;
    product.columns = places;
    product.depth = taps();
  } else if (direction == kWeightGradient) {
    product.rows = taps();
    product.bias_rows = has_bias ? 1 : 0;
    product.columns = weight_columns();
    product.depth = places;
  } else {
    product.rows = channels;
    product.columns = height * width * samples;
    product.depth = filter_height * filter_width * weight_columns();
    product.channels = filters;
    product.height = out_height();
    product.width = out_width();
    product.tap_channels = divisor(weight_columns());
    product.place_width = divisor(width);
  }
  product.part_stride = (product.rows + product.bias_rows) * product.columns;
  product.part_depth = part_depth_for(product.rows * product.columns, product.depth);
  return product;
}

Op product_op(const Product& product, const ProductBuffers& buffers) {
  return {"product", product, {buffers.a, buffers.b, buffers.extra, buffers.maxima, buffers.c, buffers.parts}};
}

ProductLaunches launches_of(const Op& op, bool reduces_itself) {
  const auto& whole = *op.arguments.as<Product>();
  const ProductBuffers buffers{op.buffers.at(0), op.buffers.at(1), op.buffers.at(2),
                               op.buffers.at(3), op.buffers.at(4), op.buffers.at(5)};
  ProductLaunches launches{op};
  launches.product.buffers.pop_back();
  if (parts_of(whole) == 1 || reduces_itself) return launches;

  Product into_parts = whole;
  into_parts.c_offset = 0;
  into_parts.epilogue.action = kKeepRaw;
  launches.product.arguments = into_parts;
  launches.product.buffers.back() = buffers.parts;
  const SplitKReduce reduce{.parts = parts_of(whole),
                            .part_stride = whole.part_stride,
                            .out_offset = whole.c_offset,
                            .row_length = divisor(whole.columns),
                            .epilogue = whole.epilogue};
  launches.reduce = {"reduce_parts",     reduce,       {buffers.parts, buffers.extra, buffers.c},
                     reduce.part_stride, reduce.parts, op.label + "'s reduction"};
  if (whole.is_integer != 0) {
    launches.reduce->kernel = "reduce_integer_parts";
    launches.reduce->arguments = IntegerSplitKReduce{reduce, whole.rows, whole.scales};
    launches.reduce->buffers = {buffers.parts, buffers.extra, buffers.maxima, buffers.c};
  }
  return launches;
}

}  // namespace burro::nn
