// One kernel with its arguments: what a pass through a net is made of. It is the same for every device.
#pragma once

#include <algorithm>
#include <any>
#include <bit>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "kernels/nn/tensor.h"
#include "support/byte_stream.h"

namespace burro::nn {

inline constexpr uint kNoAlarm = 0xFFFFFFFF;

// The struct of cl/arguments.h that a kernel takes.
class Arguments {
 public:
  Arguments() = default;
  template <typename Struct>
  Arguments(const Struct& value)  // NOLINT(google-explicit-constructor): an op is written as a list
      : value_{value}, bytes_{raw_bytes(std::span{&value, 1})} {}

  // As a struct of these arguments and those.
  [[nodiscard]] Arguments followed_by(const Arguments& more) const {
    Arguments both;
    both.bytes_ = bytes_ + more.bytes_;
    return both;
  }

  // Null if it is of another type.
  template <typename Struct>
  [[nodiscard]] const Struct* as() const {
    return std::any_cast<Struct>(&value_);
  }
  [[nodiscard]] const std::string& bytes() const { return bytes_; }

 private:
  std::any value_;
  std::string bytes_;
};

using KernelPair = std::pair<std::string_view, std::string_view>;

// A kernel's parameters are a Launch, the arguments, the status, the inputs and the outputs.
struct Op {
  std::string_view kernel;
  Arguments arguments;
  std::vector<Tensor> inputs;              // which it only reads
  std::vector<Tensor> outputs;             // which it writes, and may read too; the last is its result
  uint lanes = 0;                          // a product has none: its arguments give its size
  uint lane_work = 1;                      // roughly the values that one lane reads, for pacing
  std::string label;                       // for the profile
  std::optional<uint> lanes_to_build_for;  // a small op that tests a large one's kernel must get the same build
  std::vector<KernelPair> fusions;         // that made it
  // Plain ops that an engine runs in the same kernel if it can. The first input of each is the result of the one
  // before.
  std::vector<Op> tail;

  [[nodiscard]] const Op& last() const { return tail.empty() ? *this : tail.back(); }

  [[nodiscard]] std::vector<BufferId> buffers() const {
    std::vector<BufferId> ids;
    for (const Tensor& tensor : inputs) ids.push_back(tensor.buffer);
    for (const Tensor& tensor : outputs) ids.push_back(tensor.buffer);
    return ids;
  }

  // Either all of an op's batches hold halves, or none does.
  [[nodiscard]] bool has_halves() const {
    const auto is_half = [](const Tensor& tensor) { return tensor.type == ElementType::kBF16; };
    return std::ranges::any_of(inputs, is_half) || std::ranges::any_of(outputs, is_half);
  }

  // Calls `visit` with a reference to the id of each tensor's buffer, also in the tail.
  template <typename Visit>
  void for_each_buffer(const Visit& visit) {
    for (Tensor& tensor : inputs) visit(tensor.buffer);
    for (Tensor& tensor : outputs) visit(tensor.buffer);
    for (Op& op : tail) op.for_each_buffer(visit);
  }

  // Itself without its tail, and then that.
  [[nodiscard]] std::vector<Op> apart() const {
    std::vector<Op> ops = tail;
    ops.insert(ops.begin(), *this)->tail.clear();
    return ops;
  }

  // In multiply-adds, or their equivalent in time.
  [[nodiscard]] double cost() const {
    constexpr double kCostOfValue = 32;
    const Product* product = arguments.as<Product>();
    return product != nullptr ? (product->operands == ElementType::kI8x4 ? 4.0 : 1.0) * product->rows *
                                    product->columns * product->depth
                              : kCostOfValue * lanes * lane_work;
  }
};

inline constexpr uint kWorkOfPhilox = 4;  // the `lane_work` of one random number

constexpr uint divide_up(uint n, uint by) { return n / by + (n % by != 0 ? 1 : 0); }
constexpr uint round_up(uint n, uint step) { return divide_up(n, step) * step; }

// Parameters come in multiples of this, and so do the columns of all but the smallest batches.
inline constexpr uint kWidestVector = 16;
inline constexpr uint kNarrowestVector = 4;

constexpr uint columns_for(uint batch) {
  return round_up(batch, batch <= kWidestVector ? kNarrowestVector : kWidestVector);
}

constexpr Divisor divisor(uint value) {
  const uint shift = std::bit_width(value - 1);
  return {value, static_cast<uint>(((std::uint64_t{1} << (31 + shift)) + value - 1) / value), shift};
}

// Adds so many parts, each as long as the totals, in their order.
inline Op reduction_op(const Tensor& sums, const Tensor& totals, uint parts) {
  const SplitKReduce reduce{
      .parts = parts, .part_stride = totals.size(), .row_length = divisor(1), .epilogue = {.action = kKeepRaw}};
  return {"reduce_parts", reduce, {sums, kNoTensor}, {totals}, totals.size(), parts};
}

}  // namespace burro::nn
