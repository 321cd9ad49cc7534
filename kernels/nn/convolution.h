// A convolution as three matrix products, and how their long sums are cut. The cuts are part of the arithmetic.
#pragma once

#include <optional>

#include "kernels/nn/op.h"

namespace burro::nn {

struct Convolution {
  uint samples = kNarrowestVector;  // columns of a batch
  uint channels = 1;
  uint height = 1;
  uint width = 1;
  uint filters = 1;
  uint filter_height = 1;
  uint filter_width = 1;
  uint stride_y = 1;
  uint stride_x = 1;
  uint padding_y = 0;
  uint padding_x = 0;
  bool has_bias = false;
  bool is_integer = false;  // its operands are rounded to bytes

  [[nodiscard]] uint out_height() const { return (height + 2 * padding_y - filter_height) / stride_y + 1; }
  [[nodiscard]] uint out_width() const { return (width + 2 * padding_x - filter_width) / stride_x + 1; }
  [[nodiscard]] uint taps() const { return filter_height * filter_width * channels; }
  [[nodiscard]] uint weight_columns() const { return round_up(filters, kWidestVector); }
  // Each place sees itself alone.
  [[nodiscard]] bool is_pointwise() const {
    return filter_height * filter_width * stride_y * stride_x == 1 && padding_y + padding_x == 0;
  }

  // The product has offsets of 0, and an epilogue that only floors.
  [[nodiscard]] Product product(uint direction) const;
  bool operator==(const Convolution&) const = default;
};

inline uint parts_of(const Product& product) { return divide_up(product.depth, product.part_depth); }

struct ProductBuffers {
  BufferId a;
  BufferId b;
  BufferId extra;
  BufferId maxima;  // of an integer product
  BufferId c;
  BufferId parts;  // holds parts_of() * part_stride floats, if there is more than one part
};

Op product_op(const Product& product, const ProductBuffers& buffers);

// The launches that make up a product's op: one that takes no buffer of parts, and a reduction of several parts.
struct ProductLaunches {
  Op product;
  std::optional<Op> reduce;
};
ProductLaunches launches_of(const Op& op, bool reduces_itself);

}  // namespace burro::nn
