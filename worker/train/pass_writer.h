// Collects the ops of one kind of pass.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "worker/train/buffer_list.h"
#include "worker/train/state_layout.h"

namespace burro::train {

using nn::BufferId;

struct PassWriter {
  const TrainUnit& unit;
  const StateLayout& layout;
  BufferList& buffers;
  uint columns;
  bool is_training;
  std::string label;  // begins the labels of the ops that are added next
  std::vector<nn::Op> ops;

  BufferId state() { return buffers.floats("the parameters and the optimizer's state", layout.size); }
  BufferId gradients() { return buffers.floats("the parameters' gradients", layout.updated); }
  BufferId parts(std::uint64_t count) { return buffers.floats("the parts of long sums", count); }
  BufferId batch_of(const std::string& purpose, const Shape& shape) {
    return buffers.floats(purpose, shape.size() * columns);
  }

  // The gradient passes back and forth between two buffers. This gives the one that was not given last.
  BufferId next_gradient(const Shape& shape) {
    gradient_side = !gradient_side;
    return batch_of(gradient_side ? "gradients of outputs" : "gradients of inputs", shape);
  }

  [[nodiscard]] uint lanes(const Shape& shape) const { return static_cast<uint>(shape.size()) * columns; }
  [[nodiscard]] nn::Grid grid(const Shape& shape) const {
    return {nn::divisor(columns), nn::divisor(shape.width), nn::divisor(shape.height)};
  }

  void add(nn::Op op) {
    op.label = (is_training ? "" : "test ") + label + ": " + std::string{op.kernel};
    ops.push_back(std::move(op));
  }

  bool gradient_side = false;
};

}  // namespace burro::train
