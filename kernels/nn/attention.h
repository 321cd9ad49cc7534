// Attention as ops of the kernels in cl/attention/attention.cl.
#pragma once

#include "kernels/nn/op.h"

namespace burro::nn {

struct AttentionHeads {
  uint samples = 1;
  uint heads = 1;
  uint head_size = 1;
  uint positions = 1;
  bool is_causal = false;
  bool is_dense = false;  // its arrays are batches with their positions last, and not padded copies
  uint window = 0;        // if not 0, an op takes only so many queries, from the pass's position on

  [[nodiscard]] uint places() const { return round_up(positions, kWidestVector); }
  // From one channel to the next. In a copy it is an odd number of cache lines, so that a position's channels do not
  // crowd into one set of a CPU's cache.
  [[nodiscard]] uint pitch() const { return is_dense ? samples * positions : places() | kWidestVector; }
  // These two are of an array with so many channels for each head.
  [[nodiscard]] uint sample_stride(uint channels) const { return is_dense ? positions : heads * channels * pitch(); }
  [[nodiscard]] std::uint64_t floats(uint channels) const {
    return std::uint64_t{is_dense ? 1 : samples} * heads * channels * pitch();
  }

  [[nodiscard]] uint spans() const { return divide_up(positions, kAttentionSpan); }

  // One for each hop. They are of the kernel `attend`, and then of `attend_backward`.
  [[nodiscard]] std::vector<Op> forward_ops(const std::vector<Tensor>& inputs,
                                            const std::vector<Tensor>& outputs) const {
    return ops({"attend", {}, inputs, outputs}, /*lanes_for_a_place=*/1, /*products=*/2);
  }
  [[nodiscard]] std::vector<Op> backward_ops(const std::vector<Tensor>& inputs,
                                             const std::vector<Tensor>& outputs) const {
    return ops({"attend_backward", {}, inputs, outputs}, /*lanes_for_a_place=*/2, /*products=*/3);
  }

 private:
  [[nodiscard]] std::vector<Op> ops(Op op, uint lanes_for_a_place, uint products) const {
    constexpr uint kWorkOfWeight = 24;  // in multiply-adds, 7 of which take a CPU as long as one value of another op
    const uint queries = window != 0 ? window : places();
    std::vector<Op> all;
    for (uint hop = 0; hop < spans(); ++hop) {
      const double share_seen = is_causal ? (spans() - hop - 0.5) / spans() : 1;
      const double work = share_seen * positions / spans() * (products * head_size + kWorkOfWeight) / 7;
      op.arguments = Attention{divisor(heads),
                               head_size,
                               positions,
                               divisor(queries),
                               pitch(),
                               sample_stride(3 * head_size),
                               sample_stride(head_size),
                               sample_stride(1),
                               samples * heads,
                               spans(),
                               hop,
                               is_causal ? 1U : 0U,
                               queries != places() ? 1U : 0U};
      op.lanes = lanes_for_a_place * samples * heads * queries;
      op.lane_work = static_cast<uint>(work) + 2;
      all.push_back(op);
    }
    return all;
  }
};

}  // namespace burro::nn
