// The ops that round a matrix to bytes, as cl/arguments.h describes.
#pragma once

#include <algorithm>
#include <array>
#include <utility>

#include "kernels/nn/engine.h"

namespace burro::nn {

// `period` divides the columns. The offsets and the flags are 0.
inline Rounding rounding_of(uint planes, uint rows, uint columns, uint period) {
  const uint padded_period = round_up(period, kWidestVector);
  return {.planes = planes,
          .rows = divisor(rows),
          .row_quads = divisor(round_up(rows, kWidestVector) / 4),
          .columns = columns,
          .period = divisor(period),
          .padded_period = divisor(padded_period),
          .padded_columns = divisor(columns / period * padded_period)};
}

// The words of each form.
inline std::uint64_t quad_words(const Rounding& args) {
  return std::uint64_t{args.planes} * args.row_quads.value * args.columns;
}
inline std::uint64_t line_words(const Rounding& args) {
  return quad_words(args) / args.columns * args.padded_columns.value;
}

inline Op measure_op(BufferId values, const Measure& measure) {
  const Rounding& args = measure.matrix;
  const uint lines = args.planes * args.rows.value;
  const uint for_rows = lines * divide_up(args.columns, kColumnsOfAPiece) * kLanesOfAPiece;
  const uint for_columns = divide_up(lines * (args.columns / args.period.value), kLinesOfALane) * args.period.value;
  const uint lanes = for_rows + for_columns;
  return {"measure_matrix", args, {values, measure.maxima}, lanes, divide_up(lines * args.columns, lanes)};
}

// A GPU can measure the output of these kernels while it makes it. Each has a lane for each value.
struct Producer {
  std::string_view kernel;
  std::string_view args;  // the type of its arguments
};

inline constexpr std::array<Producer, 9> kProducers{{{"activate", "Activation"},
                                                     {"activate_backward", "Activation"},
                                                     {"add_values", "Sum"},
                                                     {"normalize_backward", "Norm"},
                                                     {"normalize_batch", "Norm"},
                                                     {"normalize_slices", "SliceNorm"},
                                                     {"normalize_slices_backward", "SliceNorm"},
                                                     {"pool", "Pool"},
                                                     {"pool_backward", "Pool"}}};

// Null if the op is of no such kernel.
inline const Producer* producer_of(const Op& op) {
  const auto* found = std::ranges::find(kProducers, op.kernel, &Producer::kernel);
  return found == kProducers.end() ? nullptr : found;
}

// An op that has a measure, as two plain ops.
inline std::array<Op, 2> measured_apart(Op op) {
  Op measuring = measure_op(op.buffers.back(), std::exchange(op.measure, std::nullopt).value());
  measuring.label = op.label + "'s maxima";
  measuring.lanes_to_build_for = op.lanes_to_build_for;
  return {op, measuring};
}

inline Launcher measured_afterwards(const Op& op, Engine& engine) {
  const auto [making, measuring] = measured_apart(op);
  return followed_by(engine.prepare(making), engine.prepare(measuring));
}

}  // namespace burro::nn
