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
  ElementType operands = ElementType::kF32;  // of its products
  uint dilation_y = 1;
  uint dilation_x = 1;
  bool is_causal = false;  // `padding_x` lies only before the width

  [[nodiscard]] uint out_height() const {
    return (height - 1 + 2 * padding_y - (filter_height - 1) * dilation_y) / stride_y + 1;
  }
  [[nodiscard]] uint out_width() const {
    return (width - 1 + (is_causal ? 1 : 2) * padding_x - (filter_width - 1) * dilation_x) / stride_x + 1;
  }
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

// The length of the parts into which a product of floats cuts its sums.
uint part_depth_for(std::uint64_t entries, uint depth);

// Whether A does.
inline bool lies_along_k(const Product& product) {
  return product.direction != kForward || product.operands == ElementType::kI8x4;
}
inline uint parts_of(const Product& product) { return divide_up(product.depth, product.part_depth); }
inline bool adds_parts(const Product& product) { return parts_of(product) > 1 && product.epilogue.action != kKeepRaw; }

struct ProductTensors {
  Tensor a;
  Tensor b;
  Tensor extra;   // of the epilogue
  Tensor maxima;  // of an integer product
  Tensor parts;   // holds parts_of() * part_stride floats, if there is more than one part
  Tensor c;
};
inline constexpr std::size_t kExtraInput = 2;

// The product gets the offsets of A, B and C.
Op product_op(Product product, const ProductTensors& tensors);

// The launches of a product's op. The first has one output: C, or else the parts, which the second adds up.
struct ProductLaunches {
  Op product;
  std::optional<Op> reduce;
};
ProductLaunches launches_of(const Op& op, bool reduces_itself);

}  // namespace burro::nn
