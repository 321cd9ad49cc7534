// Attention in bytes, as ops of the kernels in cl/attention/byte_attention.cl.
#pragma once

#include "kernels/nn/attention.h"
#include "kernels/nn/exact_math.h"

namespace burro::nn {

struct ByteAttentionOps {
  AttentionHeads heads;
  bool has_short_hops = false;  // for a device that cannot run long loops; it changes no bit
  uint key = 0;                 // of the random bits

  [[nodiscard]] uint padded() const { return round_up(heads.positions, kAttentionBlock); }
  [[nodiscard]] uint words() const { return round_up(heads.head_size, 32) / 4; }
  // These three count floats. The last is 0 if there is only one hop.
  [[nodiscard]] std::uint64_t log_totals() const { return std::uint64_t{heads.samples} * heads.heads * padded(); }
  [[nodiscard]] std::uint64_t records(uint operands) const { return operands * log_totals() * (2 * words() + 2); }
  [[nodiscard]] std::uint64_t carried(bool is_backward) const {
    return span() >= padded() ? 0 : log_totals() * (is_backward ? 3 * heads.head_size : heads.head_size + 2);
  }

  [[nodiscard]] Op round_operands(const Tensor& operands, const Tensor& records) const {
    return {"round_heads", arguments(), {operands}, {records}, 3 * lanes(), 2 * heads.head_size};
  }
  [[nodiscard]] Op round_gradient(const Tensor& outputs, const Tensor& gradient, const Tensor& records) const {
    return {"round_head_gradients", arguments(), {outputs, gradient}, {records}, lanes(), 4 * heads.head_size};
  }
  [[nodiscard]] std::vector<Op> forward(const std::vector<Tensor>& inputs, const std::vector<Tensor>& outputs) const {
    const uint queries = heads.window != 0 ? heads.window : padded();
    return hops({"attend_in_bytes", {}, inputs, outputs, heads.samples * heads.heads * queries}, queries);
  }
  [[nodiscard]] std::vector<Op> backward(const std::vector<Tensor>& inputs, const std::vector<Tensor>& outputs) const {
    return hops({"attend_in_bytes_backward", {}, inputs, outputs, 3 * lanes()}, padded());
  }

 private:
  [[nodiscard]] uint lanes() const { return static_cast<uint>(log_totals()); }
  // Mesa's CPU device ends a work-item's loops after 65,535 turns.
  [[nodiscard]] uint span() const { return has_short_hops ? kAttentionBlock * (64 / words()) : padded(); }

  [[nodiscard]] ByteAttention arguments() const {
    return {.heads = divisor(heads.heads),
            .all_heads = divisor(heads.samples * heads.heads),
            .head_size = heads.head_size,
            .words = words(),
            .positions = heads.positions,
            .places = heads.places(),
            .padded = padded(),
            .lanes = divisor(padded()),
            .pitch = heads.pitch(),
            .operands_stride = heads.sample_stride(3 * heads.head_size),
            .outputs_stride = heads.sample_stride(heads.head_size),
            .is_causal = heads.is_causal ? 1U : 0U,
            .query_factor = inverse_root(to_real(heads.head_size)),
            .key = key};
  }

  [[nodiscard]] std::vector<Op> hops(Op op, uint lanes_of_a_head) const {
    constexpr uint kWorkOfWeight = 24;  // in multiply-adds, 28 of which take as long as one value of another op
    ByteAttention args = arguments();
    args.lanes = divisor(lanes_of_a_head);
    args.is_window = heads.window != 0 && heads.window < heads.places() ? 1 : 0;
    std::vector<Op> all;
    for (; args.end_other < padded(); all.push_back(op)) {
      args.first_other = args.end_other;
      args.end_other = std::min(args.first_other + span(), padded());
      op.arguments = args;
      op.lane_work =
          (args.end_other - args.first_other) * (3 * heads.head_size + kWorkOfWeight) / (heads.is_causal ? 56 : 28);
    }
    return all;
  }
};

}  // namespace burro::nn
