// How arithmetic 2 rounds the operands of a convolution to bytes.
#pragma once

#include <algorithm>

#include "kernels/nn/exact_math.h"
#include "kernels/nn/rounding.h"
#include "nn/graph/layer_type.h"

namespace burro::nn {

// The op that makes a matrix also finds its maxima, if it can.
inline void add_measure(PassBuilder& pass, BufferId values, const Rounding& matrix) {
  const auto makes_it = [&](const Op& op) { return op.buffers.back() == values && producer_of(op) != nullptr; };
  const auto maker = std::find_if(pass.ops.rbegin(), pass.ops.rend(), makes_it);
  if (maker != pass.ops.rend() && !maker->measure) {
    maker->measure = {matrix, pass.maxima};
  } else {
    pass.add(measure_op(values, {matrix, pass.maxima}));
  }
}

inline constexpr uint kWorkOfRounding = 6;

inline Rounding with_maxima(PassBuilder& pass, Rounding args, uint flags) {
  args.flags = flags;
  args.row_maxima = pass.take_maxima(args.rows.value);
  args.column_maxima = pass.take_maxima(args.period.value);
  return args;
}

inline Operand add_rounding(PassBuilder& pass, BufferId values, const Rounding& matrix, uint flags) {
  const Rounding args = with_maxima(pass, matrix, flags);
  add_measure(pass, values, args);
  const auto room = [&](uint flag, std::uint64_t words) { return pass.floats((flags & flag) != 0 ? words : 1); };
  const Operand operand{.quads = room(kMakesQuads, quad_words(args)),
                        .lines = room(kMakesLines, line_words(args)),
                        .signs = room(kMakesSigns, quad_words(args) / 4),
                        .rounding = args};
  pass.add({"round_matrix",
            args,
            {values, pass.maxima, operand.signs, operand.lines, operand.quads},
            static_cast<uint>(line_words(args)),
            kWorkOfRounding});
  return operand;
}

// Leaves the work to add_rounding_of_weights().
inline Operand list_weights(PassBuilder& pass, const Rounding& matrix) {
  const auto end_of = [&](const ListedWeights& weights) {
    return weights.lines + (pass.is_training ? line_words(weights.matrix) : 0);
  };
  std::vector<ListedWeights>& list = pass.weights_to_round;
  if (list.empty()) pass.rounded_weights = pass.buffers.add_temporary("the rounded weights", 0);
  const auto quads = static_cast<uint>(list.empty() ? 0 : end_of(list.back()));
  const ListedWeights weights{.matrix = with_maxima(pass, matrix, kMakesQuads | (pass.is_training ? kMakesLines : 0)),
                              .quads = quads,
                              .lines = static_cast<uint>(quads + quad_words(matrix))};
  list.push_back(weights);
  pass.buffers.grow(pass.rounded_weights, end_of(weights));
  return {.quads = pass.rounded_weights,
          .lines = pass.rounded_weights,
          .rounding = weights.matrix,
          .quads_offset = weights.quads,
          .lines_offset = weights.lines};
}

// Call it after the last forward op. It puts its own straight after the clearing of the maxima.
inline void add_rounding_of_weights(PassBuilder& pass) {
  std::vector<ListedWeights>& list = pass.weights_to_round;
  uint measuring = 0;
  uint rounding = 0;
  for (ListedWeights& weights : list) {
    weights.first_lanes[kMeasuringLanes] = std::exchange(measuring, measuring + measure_op(0, {weights.matrix}).lanes);
    weights.first_lanes[kRoundingLanes] =
        std::exchange(rounding, rounding + static_cast<uint>(line_words(weights.matrix)));
  }
  if (measuring == 0) return;
  const BufferId listed = pass.buffers.add_constant("the list of weights to round", list);
  const WeightsList args{static_cast<uint>(list.size())};
  pass.label = "weights";
  pass.add({"measure_weights", args, {listed, pass.state, pass.maxima}, measuring, divide_up(4 * rounding, measuring)});
  pass.add({"round_weights", args, {listed, pass.state, pass.maxima, pass.rounded_weights}, rounding, kWorkOfRounding});
  std::rotate(pass.ops.begin() + 1, pass.ops.end() - 2, pass.ops.end());
}

// A batch of this shape, on either side of the convolution. Where a sum takes in several places of a sample, they must
// share their step.
inline Rounding rounding_of_batch(const Convolution& sizes, const Shape& shape) {
  const uint places = static_cast<uint>(shape.pixels()) * sizes.samples;
  return rounding_of(1, shape.channels, places, sizes.is_pointwise() ? places : sizes.samples);
}

// `offset` is that of the weights in the state.
inline ForwardOperands add_rounded_operands(PassBuilder& pass, const Node& node, const Convolution& sizes, uint offset,
                                            BufferId input) {
  Rounding weights = rounding_of(sizes.filter_height * sizes.filter_width, sizes.channels, sizes.weight_columns(),
                                 sizes.weight_columns());
  weights.offset = offset;
  const uint for_backward = (node.is_trained ? kMakesLines : 0) | (node.relu_slope != 1 ? kMakesSigns : 0);
  return {.weights = list_weights(pass, weights),
          .input = add_rounding(pass, input, rounding_of_batch(sizes, {sizes.channels, sizes.height, sizes.width}),
                                kMakesQuads | (pass.is_training ? for_backward : 0))};
}

// `number` tells the products of one layer apart.
inline Operand add_rounded_gradient(PassBuilder& pass, const Node& node, const Convolution& sizes, uint number,
                                    const Backward& from) {
  Rounding args = rounding_of_batch(sizes, {sizes.filters, sizes.out_height(), sizes.out_width()});
  args.key = philox(node.stream, number, /*row=*/1, 0).a;
  return add_rounding(
      pass, from.gradient, args,
      kRoundsAtRandom | (from.needs_input_gradient ? kMakesQuads : 0) | (node.is_trained ? kMakesLines : 0));
}

}  // namespace burro::nn
