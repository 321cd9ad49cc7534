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

inline Operand add_rounding(PassBuilder& pass, BufferId values, Rounding job, uint flags) {
  job.flags = flags;
  job.row_maxima = pass.take_maxima(job.rows.value);
  job.column_maxima = pass.take_maxima(job.run.value);
  add_measure(pass, values, job);
  const std::uint64_t row_quads = std::uint64_t{job.planes} * job.row_quads.value;
  const auto room = [&](uint flag, std::uint64_t words) { return pass.floats((flags & flag) != 0 ? words : 1); };
  const Operand operand{.quads = room(kMakesQuads, row_quads * job.columns),
                        .lines = room(kMakesLines, row_quads * job.padded_columns.value),
                        .signs = room(kMakesSigns, row_quads * job.columns / 4),
                        .rounding = job};
  pass.add({"round_matrix",
            job,
            {values, pass.maxima, operand.signs, operand.lines, operand.quads},
            static_cast<uint>(row_quads * job.padded_columns.value),
            6});
  return operand;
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
  const uint for_backward = (node.is_trained ? kMakesLines : 0) | (node.gate_slope != 1 ? kMakesSigns : 0);
  const std::string label = pass.label;
  ForwardOperands operands;
  operands.input = add_rounding(pass, input, rounding_of_batch(sizes, {sizes.channels, sizes.height, sizes.width}),
                                kMakesQuads | (pass.is_training ? for_backward : 0));
  pass.label += " weights";
  operands.weights = add_rounding(pass, pass.state, weights, kMakesQuads | (pass.is_training ? kMakesLines : 0));
  pass.label = label;
  return operands;
}

// `number` tells the products of one layer apart.
inline Operand add_rounded_gradient(PassBuilder& pass, const Node& node, const Convolution& sizes, uint number,
                                    const Backward& from) {
  Rounding job = rounding_of_batch(sizes, {sizes.filters, sizes.out_height(), sizes.out_width()});
  job.key = philox(node.stream, number, /*row=*/1, 0).a;
  return add_rounding(
      pass, from.gradient, job,
      kRoundsAtRandom | (from.needs_input_gradient ? kMakesQuads : 0) | (node.is_trained ? kMakesLines : 0));
}

}  // namespace burro::nn
