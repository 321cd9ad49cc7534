// The ops that round a matrix to bytes, as cl/arguments.h describes.
#pragma once

#include "kernels/nn/op.h"

namespace burro::nn {

inline constexpr uint kWorkOfRounding = 6;  // the `lane_work` of one word

// `period` divides the columns. The offsets and the flags are 0.
inline Rounding rounding_of(uint planes, uint rows, uint columns, uint period) {
  const uint padded_period = round_up(period, kWidestVector);
  return {.planes = planes,
          .rows = divisor(rows),
          .row_quads = divisor(round_up(rows, kWidestVector) / 4),
          .columns = columns,
          .period = divisor(period),
          .padded_period = divisor(padded_period),
          .padded_columns = divisor(columns / period * padded_period),
          .band_step = columns,
          .stacked_rows = divisor(1 << 30)};
}

// Cuts a batch of images into bands that are `height` rows high and begin `step` rows apart, the first at -`padding`.
inline Rounding in_bands(Rounding images, uint width, uint height, uint step, uint padding) {
  images.padded_columns = divisor(height * width * images.padded_period.value);
  images.band_step = step * width * images.period.value;
  images.band_start = padding * width * images.period.value;
  return images;
}

// The words of each form.
inline std::uint64_t quad_words(const Rounding& args) {
  return std::uint64_t{args.planes} * args.row_quads.value * args.columns;
}
inline std::uint64_t line_words(const Rounding& args) {
  return quad_words(args) / args.columns * args.padded_columns.value;
}

inline uint weight_rounding_lanes(const Rounding& args) {
  return static_cast<uint>(line_words(args) / kQuadsOfAWeightLane);
}

// Raises the maxima of the rows and columns.
inline Op measure_op(const Rounding& args, const Tensor& values = {}, const Tensor& maxima = {}) {
  const uint lines = args.planes * args.rows.value;
  const uint for_rows = lines * divide_up(args.columns, kColumnsOfAPiece) * kLanesOfAPiece;
  const uint for_columns = divide_up(lines * (args.columns / args.period.value), kLinesOfALane) * args.period.value;
  const uint lanes = for_rows + for_columns;
  return {"measure_matrix", args, {values}, {maxima}, lanes, divide_up(lines * args.columns, lanes)};
}

}  // namespace burro::nn
