#include "nn/arithmetic/lowering.h"

#include <algorithm>

#include "kernels/nn/exact_math.h"
#include "kernels/nn/rounding.h"

namespace burro::nn {
namespace {

// Makes room at the end of a temporary array, and gives that part of it.
Tensor append(BufferTable& buffers, Tensor& array, std::uint64_t count) {
  buffers.grow(array.buffer, array.size() + count);
  const uint offset = std::exchange(array.extents[0], static_cast<uint>(array.size() + count));
  return array_in(array.buffer, count, array.type, offset);
}

// The convolution whose samples are the bands of this one's, and which so has the same gradients of its weights.
std::optional<Convolution> of_bands(Convolution sizes) {
  const uint bands = kWidestVector / sizes.samples;
  if (sizes.operands != ElementType::kI8x4 || sizes.is_pointwise() || sizes.stride_y != 1 || bands < 2 ||
      sizes.out_height() < bands)
    return std::nullopt;
  sizes.height = divide_up(sizes.out_height(), bands) + (sizes.filter_height - 1) * sizes.dilation_y;
  sizes.padding_y = 0;
  sizes.samples = kWidestVector;
  return sizes;
}

}  // namespace

Tensor Lowering::add_forward(const Node& node, Convolution sizes, std::size_t weights, const Tensor& input) {
  sizes.operands = node.operands;
  const uint offset = node.offset(weights);
  const Tensor floats =
      array_in(pass_.state.buffer, std::uint64_t{sizes.taps()} * sizes.weight_columns(), ElementType::kF32, offset);
  Forward& forward =
      forwards_[&node.layer].emplace_back(Forward{sizes, input, offset, {floats, floats}, {input, input}});
  if (sizes.operands == ElementType::kI8x4) {
    // A dense layer sees all values of a sample as channels.
    Tensor matrix = input;
    matrix.extents = {sizes.channels, sizes.height, sizes.width, sizes.samples};
    forward.of_weights = list_weights(sizes, offset);
    forward.of_input =
        add_rounding(sizes, matrix, kMakesQuads | (pass_.is_training && node.is_trained ? kMakesLines : 0));
  }
  Product product = sizes.product(kForward);
  if (pass_.cache != nullptr && sizes.operands == ElementType::kF32) {
    const std::uint64_t entries = std::uint64_t{sizes.filters} * kNarrowestVector * pass_.cache->context;
    product.part_depth = part_depth_for(entries, product.depth);
  }
  product.epilogue = bias_epilogue(sizes, offset);
  return add_product(product,
                     {.a = forward.of_weights.down,
                      .b = forward.of_input.down,
                      .extra = pass_.state,
                      .c = pass_.batch_of({sizes.filters, sizes.out_height(), sizes.out_width()})},
                     forward.of_weights.rounding.column_maxima, forward.of_input.rounding.column_maxima);
}

std::vector<Tensor> Lowering::add_backward(const Node& node, uint number, const Backward& from,
                                           const std::string& name) {
  const auto& [sizes, input, offset, weights, in] = forwards_.at(&node.layer).at(number);
  pass_.label = name + " backward";
  Operand gradient{from.gradient, from.gradient};
  if (sizes.operands == ElementType::kI8x4) {
    const uint forms = (from.needs_input_gradient ? kMakesQuads : 0) | (node.is_trained ? kMakesLines : 0);
    gradient = add_rounding(sizes, from.gradient, kRoundsAtRandom | forms, philox(node.stream, number, /*row=*/1, 0).a);
  }
  // The input's gradient comes first, so that the ops which wait for it can fill a device beside the weights' gradient.
  std::vector<Tensor> of_input;
  if (from.needs_input_gradient) {
    of_input = {add_product(sizes.product(kInputGradient),
                            {.a = weights.along, .b = gradient.down, .c = pass_.batch_of(shape_of(input), input.type)},
                            weights.rounding.row_maxima, gradient.rounding.column_maxima)};
  }
  if (node.is_trained) {
    pass_.label = name + " weights";
    // Its last row is the biases' gradient.
    const Product product = of_bands(sizes).value_or(sizes).product(kWeightGradient);
    add_product(
        product,
        {.a = in.along, .b = gradient.along, .c = part_of_array(pass_.gradients, offset, offset + product.part_stride)},
        in.rounding.row_maxima, gradient.rounding.row_maxima);
  }
  pass_.label = name + " backward";
  return of_input;
}

Tensor Lowering::add_product(Product product, ProductTensors tensors, uint row_maxima, uint column_maxima) {
  product.scales.row_maxima = row_maxima;
  product.scales.column_maxima = column_maxima;
  constexpr uint kWordsOfALongPart = 1024;
  if (product.operands != ElementType::kF32 && !pass_.choices.cuts_finely)
    product.part_depth = std::max(product.part_depth, kWordsOfALongPart);
  if (const std::uint64_t parts = parts_of(product); parts > 1)
    tensors.parts = pass_.array(parts * product.part_stride);
  // It waits for the ops that round its operands, and those for the maxima.
  if (product.operands != ElementType::kF32) tensors.maxima = part_of_array(maxima_, column_maxima, column_maxima + 1);
  return pass_.add(product_op(product, tensors));
}

Rounding Lowering::with_maxima(Rounding matrix, uint flags) {
  matrix.flags = flags;
  matrix.row_maxima = append(pass_.buffers, maxima_, round_up(matrix.rows.value, kWidestVector)).offset;
  matrix.column_maxima = append(pass_.buffers, maxima_, round_up(matrix.period.value, kWidestVector)).offset;
  return matrix;
}

// For a batch on either side of the convolution. Where a sum takes in several places of a sample, they share a scale.
Lowering::Operand Lowering::add_rounding(const Convolution& sizes, const Tensor& values, uint flags, uint key) {
  const uint places = pass_.channel_length(shape_of(values));
  Rounding matrix = with_maxima(
      rounding_of(1, values.extents[kChannel], places, sizes.is_pointwise() ? places : sizes.samples), flags);
  if (const std::optional<Convolution> bands = of_bands(sizes)) {
    const bool is_gradient = (flags & kRoundsAtRandom) != 0;
    matrix = in_bands(matrix, values.extents[kX], is_gradient ? bands->out_height() : bands->height,
                      bands->out_height(), is_gradient ? 0 : sizes.padding_y);
  }
  matrix.key = key;
  matrix.layout = batch_layout(values);
  const Tensor maxima = part_of_array(maxima_, matrix.row_maxima, maxima_.size());
  pass_.add(measure_op(matrix, values, maxima));
  const auto form = [&](uint flag, std::uint64_t words) {
    return (flags & flag) != 0 ? pass_.array(words, ElementType::kI8x4) : kNoTensor;
  };
  const Operand operand{form(kMakesQuads, quad_words(matrix)), form(kMakesLines, line_words(matrix)), matrix};
  pass_.add("round_matrix", matrix, {values, maxima}, {kNoTensor, operand.along, operand.down},
            static_cast<uint>(line_words(matrix)), kWorkOfRounding);
  return operand;
}

// Leaves the work to finish().
Lowering::Operand Lowering::list_weights(const Convolution& sizes, uint offset) {
  const uint filters = sizes.weight_columns();
  Rounding matrix = with_maxima(rounding_of(sizes.filter_height * sizes.filter_width, sizes.channels, filters, filters),
                                kMakesColumns | (pass_.is_training ? kMakesLines : 0));
  matrix.offset = offset;
  const Operand operand{append(pass_.buffers, rounded_weights_, quad_words(matrix)),
                        append(pass_.buffers, rounded_weights_, pass_.is_training ? line_words(matrix) : 0), matrix};
  weights_.push_back({.matrix = matrix, .lines = operand.along.offset, .columns = operand.down.offset});
  return operand;
}

void Lowering::finish() {
  if (weights_.empty()) return;
  uint measuring = 0;
  uint rounding = 0;
  for (ListedWeights& weights : weights_) {
    weights.first_lanes[kMeasuringLanes] = std::exchange(measuring, measuring + measure_op(weights.matrix).lanes);
    weights.first_lanes[kRoundingLanes] = std::exchange(rounding, rounding + weight_rounding_lanes(weights.matrix));
  }
  const Tensor list = pass_.buffers.add_constant("the list of weights to round", weights_);
  const WeightsList args{static_cast<uint>(weights_.size())};
  pass_.label = "weights";
  pass_.add("clear_maxima", Copy{}, {}, {maxima_}, maxima_.size());
  pass_.add("measure_weights", args, {list, pass_.state}, {maxima_}, measuring,
            divide_up(4 * kQuadsOfAWeightLane * rounding, measuring));
  pass_.add("round_weights", args, {list, pass_.state, maxima_}, {rounded_weights_}, rounding,
            kQuadsOfAWeightLane * kWorkOfRounding);
  std::rotate(pass_.ops.begin(), pass_.ops.end() - 3, pass_.ops.end());
  if (pass_.weight_ops == nullptr) return;
  // Each pass then begins with the maxima as the weights left them.
  const Tensor kept = array_in(pass_.buffers.add_floats("the maxima of the weights", maxima_.size()), maxima_.size());
  pass_.add("copy_values", Copy{}, {maxima_}, {kept}, kept.size());
  pass_.add("copy_values", Copy{}, {kept}, {maxima_}, kept.size());
  std::rotate(pass_.ops.begin() + 3, pass_.ops.end() - 2, pass_.ops.end());
  pass_.weight_ops->assign(pass_.ops.begin(), pass_.ops.begin() + 4);
  pass_.ops.erase(pass_.ops.begin(), pass_.ops.begin() + 4);
}

std::optional<Tensor> keep_signs(PassBuilder& pass, const Tensor& values) {
  const auto op = std::find_if(pass.ops.rbegin(), pass.ops.rend(), [&](const Op& candidate) {
    return candidate.kernel == "round_matrix" && candidate.inputs.front().buffer == values.buffer;
  });
  if (op == pass.ops.rend()) return std::nullopt;
  Rounding matrix = *op->arguments.as<Rounding>();
  matrix.flags |= kMakesSigns;
  op->arguments = matrix;
  const BufferId signs = pass.buffers.add_temporary(op->label, quad_words(matrix) / sizeof(uint));
  return op->outputs.front() = array_in(signs, quad_words(matrix), ElementType::kU8);
}

}  // namespace burro::nn
