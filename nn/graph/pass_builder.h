// Collects the ops of one kind of pass. A pass takes one batch through the net.
#pragma once

#include <string>
#include <utility>

#include "nn/graph/buffer_table.h"
#include "nn/graph/shape.h"

namespace burro::nn {

// The version of the rules in docs/arithmetic.md.
enum class Arithmetic : std::uint8_t { kFloat32 = 1, kInt8 = 2 };

struct PassBuilder {
  BufferTable& buffers;
  BufferId state = 0;
  BufferId gradients = 0;
  BufferId maxima = 0;  // of the matrices that arithmetic 2 rounds
  Arithmetic arithmetic = Arithmetic::kFloat32;
  std::uint64_t seed = 0;
  uint columns = 0;
  bool is_training = false;
  bool adds_noise = false;  // in training, and when a denoiser is tested
  std::string label;        // names the ops and the buffers that are added next, such as "conv2 forward"
  std::vector<Op> ops;
  uint maxima_taken = 0;
  std::vector<ListedWeights> weights_to_round;
  BufferId rounded_weights = 0;  // a temporary, once there are any

  // Temporaries: so many floats, or a tensor of this shape for each column.
  [[nodiscard]] BufferId floats(std::uint64_t count) const { return buffers.add_temporary(label, count); }
  [[nodiscard]] BufferId batch_of(const Shape& shape) const { return floats(shape.size() * columns); }

  [[nodiscard]] uint lanes(const Shape& shape) const { return static_cast<uint>(shape.size()) * columns; }
  [[nodiscard]] uint channel_length(const Shape& shape) const { return static_cast<uint>(shape.pixels()) * columns; }
  [[nodiscard]] Grid grid(const Shape& shape) const {
    return {divisor(columns), divisor(shape.width), divisor(shape.height)};
  }

  // Gives the op's last buffer, which for most kernels is their output.
  BufferId add(Op op) {
    op.label = (is_training ? "" : "test ") + label + ": " + std::string{op.kernel};
    return ops.emplace_back(std::move(op)).buffers.back();
  }

  // Gives the offset of so many more maxima. They are 0 when the pass begins.
  uint take_maxima(uint count) {
    if (maxima_taken == 0) ops.insert(ops.begin(), {"clear_maxima", Copy{}, {maxima}, 0, 1, "clear_maxima"});
    buffers.grow(maxima, std::uint64_t{maxima_taken} + round_up(count, kWidestVector));
    ops.front().lanes += round_up(count, kWidestVector);
    return std::exchange(maxima_taken, ops.front().lanes);
  }

  // Adds the parts of `size` unfinished sums, in their order.
  BufferId add_reduction(BufferId sums, uint parts, uint size) {
    if (parts == 1) return sums;
    const SplitKReduce reduce{
        .parts = parts, .part_stride = size, .row_length = divisor(1), .epilogue = {.action = kKeepRaw}};
    return add({"reduce_parts", reduce, {sums, sums, floats(size)}, size, parts});
  }
};

}  // namespace burro::nn
