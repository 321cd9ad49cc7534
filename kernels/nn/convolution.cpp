#include "kernels/nn/convolution.h"

#include <algorithm>

namespace burro::nn {
namespace {

uint part_length(uint depth, uint parts) {
  constexpr uint kLongestPart = 4096;  // Mesa's CPU device cuts a work-item off after 65,535 turns of its loops
  return round_up(divide_up(depth, std::max(parts, divide_up(depth, kLongestPart))), kWidestVector);
}

// Integer sums are exact, so these cuts change no result. They fill a GPU, and keep a part's sum within 32 bits. Only a
// weight gradient is worth a second launch as a rule.
uint part_words_for(const Product& product) {
  const uint entries = product.rows * product.columns;
  const uint parts = product.direction == kWeightGradient ? std::min((1U << 22) / entries, product.depth / 128)
                                                          : std::min((1U << 19) / entries, product.depth / 256);
  constexpr uint kWordsOfACacheLine = 32;
  return round_up(part_length(product.depth, parts), kWordsOfACacheLine);
}

uint words_for(uint bytes) { return round_up(bytes, kWidestVector) / 4; }

// The float product of a convolution that has a word in place of every four terms.
Product integer_product(const Convolution& bytes, uint direction) {
  Convolution words = bytes;
  words.operands = ElementType::kF32;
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
    product.tap_channels = product.weight_line = divisor(product.channels);
    product.depth /= 4;
  }
  product.operands = bytes.operands;
  product.part_depth = part_words_for(product);
  product.scales = {.row_period = divisor(direction == kForward ? bytes.filters : bytes.channels),
                    .column_period = divisor(direction == kWeightGradient ? product.columns : period)};
  return product;
}

}  // namespace

// A GPU is full with about 2^22 sums under way, and starved below 2^20. So a product with few entries is cut until it
// has that many, as far as its parts stay long enough to pay for adding them up.
uint part_depth_for(std::uint64_t entries, uint depth) {
  constexpr uint kLongestWhole = 128;
  constexpr uint kMostParts = 256;
  const uint against_starving = std::min(static_cast<uint>((1U << 20) / entries), depth / 64);
  const uint to_fill = std::min(static_cast<uint>((1U << 22) / entries), depth / 512);
  const uint parts = depth <= kLongestWhole ? 1 : std::clamp(std::max(against_starving, to_fill), 1U, kMostParts);
  return part_length(depth, parts);
}

Product Convolution::product(uint direction) const {
  if (operands == ElementType::kI8x4) return integer_product(*this, direction);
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
                  .dilation_y = dilation_y,
                  .dilation_x = dilation_x,
                  .epilogue = {.action = kRelu, .slope = 1}};
  const uint places = out_height() * out_width() * samples;
  if (direction == kForward) {
    product.rows = filters;
    product.columns = places;
    product.depth = taps();
    product.weight_line = divisor(taps());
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
    product.tap_channels = product.weight_line = divisor(weight_columns());
    product.place_width = divisor(width);
  }
  product.part_stride = (product.rows + product.bias_rows) * product.columns;
  product.part_depth = part_depth_for(std::uint64_t{product.rows} * product.columns, product.depth);
  return product;
}

Op product_op(Product product, const ProductTensors& tensors) {
  product.a_offset = tensors.a.offset;
  product.b_offset = tensors.b.offset;
  product.c_offset = tensors.c.offset;
  return {"product", product, {tensors.a, tensors.b, tensors.extra, tensors.maxima}, {tensors.parts, tensors.c}};
}

ProductLaunches launches_of(const Op& op, bool reduces_itself) {
  const auto& whole = *op.arguments.as<Product>();
  const Tensor& parts = op.outputs.front();
  const Tensor& c = op.outputs.back();
  ProductLaunches launches{op};
  launches.product.outputs = {c};
  if (!adds_parts(whole) || reduces_itself) return launches;

  Product into_parts = whole;
  into_parts.c_offset = 0;
  into_parts.epilogue.action = kKeepRaw;
  launches.product.arguments = into_parts;
  launches.product.outputs = {parts};
  const SplitKReduce reduce{.parts = parts_of(whole),
                            .part_stride = whole.part_stride,
                            .out_offset = whole.c_offset,
                            .row_length = divisor(whole.columns),
                            .epilogue = whole.epilogue};
  Op& second = launches.reduce.emplace(Op{"reduce_parts",
                                          reduce,
                                          {parts, op.inputs.at(kExtraInput)},
                                          {c},
                                          reduce.part_stride,
                                          reduce.parts,
                                          op.label + "'s reduction"});
  if (whole.operands == ElementType::kI8x4) {
    second.kernel = "reduce_integer_parts";
    second.arguments = IntegerSplitKReduce{reduce, whole.rows, whole.scales};
    second.inputs.push_back(op.inputs.back());
  }
  return launches;
}

}  // namespace burro::nn
