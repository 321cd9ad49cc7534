// The tiled forms of attention's kernels, and of those that prepare its operands.
#include "kernels/nn/byte_attention.h"
#include "kernels/nn/device/tiled_kernels.h"

namespace burro::nn {
namespace {

std::optional<TiledKernel> tiled_attention(const Op& op, const Attention& args, const DeviceInfo& device) {
  constexpr uint kLargestHead = 128;  // the sums of a larger one would not fit the registers
  if (args.head_size > kLargestHead || args.is_window != 0) return std::nullopt;
  constexpr uint kItemsDown = 16;
  const bool is_backward = op.kernel == "attend_backward";
  // The longer stage needs more than the 32 KiB of local memory that every GPU has, and more registers.
  const uint stage = args.head_size > 16 && device.is_by("nvidia") ? 32 : 16;
  const AttentionHeads known{
      .heads = 2, .head_size = args.head_size, .positions = kAttentionBlock + 5, .is_causal = true};
  TiledKernel kernel{
      .program = lane_program("nn/cl/attention/attention.cl", kNarrowestVector),
      .items = 8 * kItemsDown,
      .groups = args.all_heads * (is_backward ? args.spans : divide_up(args.positions, kAttentionBlock)),
      .trial = (is_backward ? known.backward_ops(op.inputs, op.outputs) : known.forward_ops(op.inputs, op.outputs))[0],
      .trial_floats = known.floats(3 * args.head_size)};
  kernel.program.files.emplace_back("nn/cl/attention/attention_tiled.cl");
  kernel.program.defines.insert({{"BACKWARD", is_backward ? 1 : 0},
                                 {"ITEMS_DOWN", kItemsDown},
                                 {"HEAD_ROWS", divide_up(args.head_size, kItemsDown)},
                                 {"STAGE", stage}});
  return kernel;
}

Tensor halves(BufferId id) { return {id, ElementType::kBF16}; }

ByteAttentionOps known_heads(const ByteAttention& args) {
  return {{.head_size = args.head_size, .positions = kAttentionBlock + 5, .is_causal = true}};
}

TiledKernel tiled_head_rounding(const Op& op, const ByteAttention& args) {
  const bool is_backward = op.kernel == "round_head_gradients";
  const ByteAttentionOps known = known_heads(args);
  TiledKernel kernel{
      .program =
          with_helpers("nn/cl/attention/round_heads.cl", "nn/cl/attention/round_heads_tiled.cl", /*takes_halves=*/true),
      .items = 2 * kAttentionBlock,
      .groups = op.lanes / kAttentionBlock,
      .trial = is_backward ? known.round_gradient(halves(1), halves(2), {3}) : known.round_operands(halves(1), {2}),
      .trial_floats = known.records(3)};
  kernel.program.defines.insert({{"BACKWARD", is_backward ? 1 : 0}, {"STEPS", args.words / 8}});
  return kernel;
}

std::optional<TiledKernel> tiled_byte_attention(const Op& op, const ByteAttention& args, const DeviceInfo& device) {
  constexpr uint kMostWords = 32;  // the sums of a larger head would not fit the registers
  const bool is_backward = op.kernel == "attend_in_bytes_backward";
  const bool is_whole = args.first_other == 0 && args.end_other == args.padded && args.lanes.value == args.padded;
  if (op.kernel.starts_with("round")) return tiled_head_rounding(op, args);
  if (!is_whole || args.is_window != 0 || args.words > kMostWords ||
      !takes_tensor_cores(integer_paths_of(device).front()))
    return std::nullopt;
  const ByteAttentionOps known = known_heads(args);
  const uint roles = args.words <= kMostWords / 2 ? 2 : 3;  // as the registers allow
  const auto [records, log_totals, of_gradient] = std::array{Tensor{1}, Tensor{2}, Tensor{3}};
  TiledKernel kernel{.program = lane_program("nn/cl/product/mma_instructions.cl", kWidestVector, /*takes_halves=*/true),
                     .items = 128,
                     .groups = (is_backward ? op.lanes / 3 * roles : op.lanes) / kAttentionBlock,
                     .trial = known.forward({records}, {kNoTensor, log_totals, halves(5)}).front(),
                     .trial_floats = known.records(3),
                     .preparation = {known.round_operands(halves(4), records)}};
  if (is_backward) {
    kernel.preparation.insert(kernel.preparation.end(),
                              {kernel.trial, known.round_gradient(halves(5), halves(6), of_gradient)});
    kernel.trial = known.backward({records, log_totals, of_gradient}, {kNoTensor, halves(7)}).front();
  }
  kernel.program.files.emplace_back("nn/cl/attention/attention_mma.cl");
  kernel.program.defines.insert({{"BACKWARD", is_backward ? 1 : 0}, {"STEPS", args.words / 8}, {"ROLES", roles}});
  return kernel;
}

std::optional<TiledKernel> tiled_operands(const Op& op, const HeadOperands& args, const DeviceInfo& device) {
  constexpr uint kPlaces = 32;
  constexpr uint kLargestHead = 128;
  const bool is_backward = op.kernel == "make_operands_backward";
  const std::uint64_t local_bytes = sizeof(float) * kPlaces * ((is_backward ? 2 : 1) * args.head_size + 1);
  if (args.head_size % 2 != 0 || args.head_size > kLargestHead || local_bytes > device.local_memory)
    return std::nullopt;
  HeadOperands known{.heads = divisor(2),
                     .sharers = divisor(2),
                     .head_size = args.head_size,
                     .places = divisor(kPlaces + 8),
                     .layout = {divisor(4), divisor(1)},
                     .rotates = 1,
                     .has_norms = args.has_norms,
                     .key_weight = 1,
                     .epsilon = 1};
  TiledKernel kernel{
      .program = with_helpers("nn/cl/attention/operands.cl", "nn/cl/attention/operands_tiled.cl", op.has_halves()),
      .items = 128,
      .groups = op.lanes / args.places.value * divide_up(args.places.value, kPlaces),
      .trial = {op.kernel, known, op.inputs, op.outputs, (is_backward ? 4 : 6) * known.places.value},
      .trial_floats = std::uint64_t{6} * args.head_size * known.places.value};
  kernel.program.defines.insert(
      {{"BACKWARD", is_backward ? 1 : 0}, {"HEAD_SIZE", args.head_size}, {"HAS_NORMS", args.has_norms}});
  kernel.program.resident_groups = 4;
  return kernel;
}

TiledKernel tiled_transpose(const Op& op, const Transpose& args) {
  constexpr uint kSide = 32;
  constexpr uint kItems = 128;
  constexpr uint kRoom = 40 * 40;  // for a plane of the trial
  const Transpose known{34, 36, kRoom, 37, kRoom, 39, divisor(35), divisor(9), {1, 0.3F, 0.7F}};
  const uint planes = op.lanes / args.row_quads.value / args.columns.value;
  TiledKernel kernel{
      .program = lane_program("nn/cl/attention/transpose.cl", 1, op.has_halves()),
      .items = kItems,
      .groups = planes * divide_up(args.padded_rows, kSide) * divide_up(args.columns.value, kSide),
      .trial = {op.kernel, known, op.inputs, op.outputs, 3 * known.row_quads.value * known.columns.value},
      .trial_floats = std::uint64_t{3} * kRoom};
  kernel.program.files.emplace_back("nn/cl/attention/transpose_tiled.cl");
  kernel.program.defines.insert({{"SIDE", kSide}, {"ITEMS", kItems}});
  return kernel;
}

}  // namespace

std::optional<TiledKernel> tiled_form_in_attention(const Op& op, const DeviceInfo& device) {
  if (const auto* args = op.arguments.as<Attention>()) return tiled_attention(op, *args, device);
  if (const auto* args = op.arguments.as<ByteAttention>()) return tiled_byte_attention(op, *args, device);
  if (const auto* args = op.arguments.as<Transpose>()) return tiled_transpose(op, *args);
  if (op.kernel.starts_with("make_operands")) return tiled_operands(op, *op.arguments.as<HeadOperands>(), device);
  return std::nullopt;
}

}  // namespace burro::nn
