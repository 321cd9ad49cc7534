// One product on made-up values, in buffers of its own: to check a tiling against the twin, or to time it.
#pragma once

#include <random>
#include <vector>

#include "kernels/nn/convolution.h"
#include "kernels/nn/engine.h"

namespace burro::nn {

// A new buffer of values of either sign, from 1/4 to 1 in size, both as floats and as halves; or of words of bytes from
// -127 to 127.
inline BufferId made_up_buffer(Engine& engine, uint count, bool of_bytes = false) {
  std::mt19937 random{count};
  std::vector<uint> bits(count);
  for (uint& word : bits) {
    word = static_cast<uint>(random());
    word = of_bytes ? word | (word >> 7 & 0x01010101U) : (word & 0x80FF80FFU) + 0x3E803E80U;  // no byte is -128
  }
  const BufferId buffer = engine.allocate(sizeof(uint) * count, "a trial's operand");
  engine.write(buffer, 0, std::as_bytes(std::span{bits}));
  return buffer;
}

class ProductTrial {
 public:
  // The engine must have its status already.
  // One that stores halves is not cut into parts, which would leave the storing to another kernel.
  ProductTrial(Engine& engine, const Convolution& convolution, uint direction, bool stores_halves = false)
      : engine_{engine}, product_{convolution.product(direction)} {
    if (stores_halves) {
      product_.part_depth = round_up(product_.depth, kWidestVector);
      tensors_.c.type = ElementType::kBF16;
    }
    const uint weights = (convolution.taps() + 1) * convolution.weight_columns();
    const uint inputs = convolution.channels * convolution.height * convolution.width * convolution.samples;
    const uint outputs = convolution.filters * convolution.out_height() * convolution.out_width() * convolution.samples;
    if (convolution.operands == ElementType::kI8x4) {
      make_up_bytes(convolution);
    } else {
      tensors_.a.buffer = made_up_buffer(engine, direction == kWeightGradient ? inputs : weights);
      tensors_.b.buffer = made_up_buffer(engine, direction == kForward ? inputs : outputs);
    }
    tensors_.extra.buffer = made_up_buffer(engine, direction == kInputGradient ? inputs : convolution.filters);
    tensors_.c.buffer = engine.allocate(sizeof(float) * product_.part_stride, "a trial's product");
    const uint parts = parts_of(product_);
    if (parts > 1)
      tensors_.parts.buffer = engine.allocate(sizeof(float) * parts * product_.part_stride, "a trial's parts");
    if (direction == kForward) product_.epilogue = {kBiasAndRelu, 0, 0.5F};
    if (direction == kInputGradient) product_.epilogue = {.action = kReluBackward, .slope = 0.5F};
    op_ = product_op(product_, tensors_);
    op_.label = "trial";
  }

  [[nodiscard]] const Op& op() const { return op_; }

  // The bits of C, as a launcher of that op makes them.
  [[nodiscard]] std::vector<uint> result(const Launcher& product) const {
    // An entry that this product leaves out must not keep the value from an earlier one.
    const uint parts = parts_of(product_);
    std::vector<uint> bits(std::size_t{parts} * product_.part_stride);
    if (parts > 1) engine_.write(tensors_.parts.buffer, 0, std::as_bytes(std::span{bits}));
    bits.resize(product_.part_stride);
    engine_.write(tensors_.c.buffer, 0, std::as_bytes(std::span{bits}));
    product.run_whole();
    engine_.read(tensors_.c.buffer, 0, std::as_writable_bytes(std::span{bits}));
    return bits;
  }

 private:
  void make_up_bytes(const Convolution& convolution) {
    const Product& args = product_;
    const bool is_of_weights = args.direction == kWeightGradient;
    const uint image = args.channels * args.height * args.width * args.samples.value;
    const uint weights = args.depth * args.rows;
    tensors_.a.buffer = made_up_buffer(engine_, is_of_weights ? image : weights, /*of_bytes=*/true);
    tensors_.b.buffer =
        made_up_buffer(engine_, is_of_weights ? convolution.filters * args.depth : image, /*of_bytes=*/true);
    product_.scales.row_maxima = args.scales.column_period.value;
    tensors_.maxima.buffer = made_up_buffer(engine_, args.scales.row_maxima + args.scales.row_period.value);
  }

  Engine& engine_;
  Product product_;
  ProductTensors tensors_;
  Op op_;
};

inline std::vector<uint> twin_result(const Convolution& convolution, uint direction, bool stores_halves = false) {
  const std::unique_ptr<Engine> twin = make_twin_engine();
  twin->allocate(sizeof(Status), "the status");
  const ProductTrial trial{*twin, convolution, direction, stores_halves};
  return trial.result(twin->prepare(trial.op()));
}

// Small and awkward: it has padding, a stride and a bias, its sums are cut, and it fills no tile evenly.
inline Convolution known_convolution(uint samples) {
  return {.samples = samples,
          .channels = 35,
          .height = 2,
          .width = 2,
          .filters = 18,
          .filter_height = 2,
          .filter_width = 2,
          .stride_y = 2,
          .padding_x = 1,
          .has_bias = true};
}

// The same in bytes. What it sums over is long enough to be cut, into parts of more than 1,024 terms.
inline Convolution known_integer_convolution(uint samples, uint direction) {
  Convolution known = known_convolution(samples);
  known.operands = ElementType::kI8x4;
  if (direction == kForward) known.channels = 550;
  if (direction == kInputGradient) known.filters = 550;
  if (direction == kWeightGradient) known.samples = 384;
  return known;
}

// The same for the tilings that take only plain matrices.
inline Convolution known_plain_convolution(uint samples) {
  return {.samples = samples, .channels = 144, .width = 3, .filters = 48, .has_bias = true};
}

}  // namespace burro::nn
