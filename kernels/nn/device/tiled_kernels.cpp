#include "kernels/nn/device/tiled_kernels.h"

#include <map>

#include "kernels/nn/byte_attention.h"
#include "kernels/nn/rounding.h"
#include "kernels/nn/twin/lane_kernels.h"
#include "kernels/nn/twin/product_trial.h"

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

// The tiled file comes after the one whose functions it calls.
ProgramSource with_helpers(std::string_view helpers, std::string_view file, bool takes_halves) {
  ProgramSource program = lane_program(helpers, kNarrowestVector, takes_halves);
  program.files.push_back(file);
  program.defines["HELPERS_ONLY"] = 1;
  return program;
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

// With a producer, its trial is still that of the kernel by itself.
TiledKernel tiled_measure(const Op& op, const Rounding& args) {
  constexpr uint kColumns = 128;
  constexpr uint kItemsDown = 8;
  constexpr uint kItemRows = 4;
  const uint lines = args.planes * args.rows.value;
  Rounding known = rounding_of(2, 37, 132, 4);
  known.row_maxima = 48;
  TiledKernel kernel{.program = lane_program("nn/cl/rounding/measure_tiled.cl", kNarrowestVector, op.has_halves()),
                     .items = kItemsDown * kColumns / kNarrowestVector,
                     .groups = divide_up(lines, kItemsDown * kItemRows) * divide_up(args.columns, kColumns),
                     .trial = measure_op(known, {.type = op.has_halves() ? ElementType::kBF16 : ElementType::kF32}),
                     .trial_floats = std::uint64_t{2} * 37 * 132};
  kernel.program.files.insert(kernel.program.files.end() - 1, "nn/cl/tails.cl");
  kernel.program.defines.insert({{"ITEM_ROWS", kItemRows}, {"INPUTS", 0}});
  kernel.program.resident_groups = 4;
  if (!op.tail.empty()) {
    const LaneKernel& producer = lane_kernel(op);
    kernel.program.files.insert(kernel.program.files.end() - 1, producer.file);
    kernel.program.defines["INPUTS"] = std::ssize(op.buffers()) - 1;
    if (const auto* activation = op.arguments.as<Activation>())
      kernel.program.defines.insert({{"FUNCTION", activation->function}, {"HAS_FACTOR", activation->has_factor}});
    kernel.program.names = {{"PRODUCER", std::string{producer.name}}, {"ARGS", std::string{producer.arguments}}};
  }
  return kernel;
}

TiledKernel tiled_rounding(const Op& op, const Rounding& args) {
  constexpr uint kColumns = 128;
  constexpr uint kQuads = 8;
  Rounding known = in_bands(rounding_of(1, 37, 140, 4), /*width=*/5, /*height=*/4, /*step=*/2, /*padding=*/1);
  known.row_maxima = kWidestVector;
  known.flags = args.flags | kMakesLines | kMakesQuads | kMakesSigns;
  known.layout = {divisor(5), divisor(28)};
  const Tensor values{1, op.inputs.front().type};
  const Tensor maxima{2};
  TiledKernel kernel{
      .program = with_helpers("nn/cl/rounding/rounding.cl", "nn/cl/rounding/round_tiled.cl", op.has_halves()),
      .items = kColumns,
      .groups = divide_up(args.row_quads.value, kQuads) * divide_up(args.padded_columns.value, kColumns),
      .trial = {op.kernel, known, {values, maxima}, {{3}, {4}, {5}}, static_cast<uint>(line_words(known))},
      .trial_floats = 2 * line_words(known),
      .preparation = {{"clear_maxima", Copy{}, {}, {maxima}, 4 * kWidestVector}, measure_op(known, values, maxima)}};
  kernel.program.defines["AT_RANDOM"] = (args.flags & kRoundsAtRandom) != 0 ? 1 : 0;
  return kernel;
}

// Its trial leaves out the finisher.
std::optional<TiledKernel> tiled_channel_sums(const Op& op, const ChannelSums& args, const DeviceInfo& device) {
  const bool would_idle = args.channels < 32 && args.channel_length > 1 << 18;  // most compute units
  if (op.tail.empty() || would_idle || args.lanes.value > kChannelLanes * kChannelLanes) return std::nullopt;
  const uint most_lanes = args.lanes.value > 1024 ? 4096 : 1024;
  const uint items = std::min(most_lanes / kNarrowestVector, device.is_by("nvidia") ? 1024U : 256U);
  const ChannelSums known{kNormSums, 2, most_lanes + 40, divisor(most_lanes), divisor(4)};
  const Tensor values{1, op.inputs.front().type};
  TiledKernel kernel{.program = with_helpers("nn/cl/norms/channel_sums.cl", "nn/cl/tails.cl", op.has_halves()),
                     .items = items,
                     .groups = args.channels,
                     .trial = {op.kernel, known, {values, {2, values.type}, {3}}, {{4}}, known.channels * most_lanes},
                     .trial_floats = 2 * known.channels * most_lanes};
  kernel.trial.tail = {reduction_op({4}, array_in(5, 2 * known.channels * kChannelLanes), most_lanes / kChannelLanes)};
  kernel.program.defines.insert({{"ITEMS", items}, {"MOST_LANES", most_lanes}, {"INPUTS", 0}, {"OUTPUTS", 0}});
  kernel.program.resident_groups = 1024 / items;
  if (op.tail.size() > 1) {
    const LaneKernel& finisher = lane_kernel(op.last());
    kernel.program.files.push_back(finisher.file);
    kernel.program.defines["INPUTS"] = std::ssize(op.last().inputs) - 1;
    kernel.program.defines["OUTPUTS"] = std::ssize(op.last().outputs);
    kernel.program.names = {{"FINISHER", std::string{finisher.name}}, {"ARGS", std::string{finisher.arguments}}};
  }
  kernel.program.files.emplace_back("nn/cl/norms/channel_sums_tiled.cl");
  return kernel;
}

std::optional<TiledKernel> tiled_depthwise(const Op& op, const Grouped& args) {
  constexpr uint kStrip = 4;
  constexpr uint kItems = 128;
  constexpr uint kLongestSide = 15;  // of a filter whose row fits the registers
  if (args.group_channels.value * args.group_filters.value != 1 || args.dilation_x != 1 || args.stride_x.value > 2 ||
      std::max({args.filter_height, args.filter_width.value, args.padding_x}) > kLongestSide)
    return std::nullopt;
  const bool is_backward = op.kernel == "convolve_groups_backward";
  const Grid& to = is_backward ? args.in : args.out;
  const uint strips = op.lanes / to.width.value * divide_up(to.width.value, kStrip);
  Grouped known = args;
  known.in = known.out = {divisor(4), divisor(kLongestSide + 2), divisor(3)};
  known.padding_y = known.dilation_y = 1;
  known.weights = 0;
  known.filters = divisor(known.weight_columns = 2);
  known.epilogue = {is_backward ? kReluBackward : kBiasAndRelu, 0, 0.5F};
  TiledKernel kernel{
      .program = with_helpers("nn/cl/layers/grouped.cl", "nn/cl/layers/depthwise_tiled.cl", op.has_halves()),
      .items = kItems,
      .groups = divide_up(strips, kItems * kNarrowestVector),
      .trial = {op.kernel, known, op.inputs, op.outputs, 2 * 3 * (kLongestSide + 2) * 4},
      .trial_floats = 2 * kLongestSide * kLongestSide};
  kernel.program.defines.insert({{"BACKWARD", is_backward ? 1 : 0},
                                 {"FILTER_HEIGHT", args.filter_height},
                                 {"FILTER_WIDTH", args.filter_width.value},
                                 {"STRIDE_X", args.stride_x.value},
                                 {"PADDING_X", args.padding_x},
                                 {"STRIP", kStrip},
                                 {"ITEMS", kItems}});
  kernel.program.resident_groups = 4;
  return kernel;
}

}  // namespace

std::optional<TiledKernel> tiled_form_of(const Op& op, const DeviceInfo& device) {
  if (device.type == DeviceType::kCpu || device.local_memory < 32 << 10) return std::nullopt;
  std::optional<TiledKernel> kernel;
  if (const auto* args = op.arguments.as<Attention>()) kernel = tiled_attention(op, *args, device);
  if (const auto* args = op.arguments.as<ByteAttention>()) kernel = tiled_byte_attention(op, *args, device);
  if (const auto* args = op.arguments.as<Transpose>()) kernel = tiled_transpose(op, *args);
  if (const auto* args = op.arguments.as<Rounding>(); op.kernel == "round_matrix" && args->planes == 1)
    kernel = tiled_rounding(op, *args);
  if (op.kernel.starts_with("make_operands")) kernel = tiled_operands(op, *op.arguments.as<HeadOperands>(), device);
  if (op.kernel == "channel_sums") kernel = tiled_channel_sums(op, *op.arguments.as<ChannelSums>(), device);
  if (op.kernel.starts_with("convolve_groups")) kernel = tiled_depthwise(op, *op.arguments.as<Grouped>());
  if (op.last().kernel == "measure_matrix") kernel = tiled_measure(op, *op.last().arguments.as<Rounding>());
  if (kernel && kernel->items > device.largest_group()) return std::nullopt;
  return kernel;
}

std::vector<uint> outcome_of_trial(const TiledKernel& kernel, Engine& engine,
                                   const std::function<Launcher(const Op&)>& prepare) {
  auto count = static_cast<uint>(kernel.trial_floats);
  std::map<BufferId, BufferId> made;
  const auto with_buffers = [&](Op op) {
    op.label = "trial";
    op.for_each_buffer([&](BufferId& id) {
      if ((kernel.preparation.empty() && op.tail.empty()) || !made.contains(id))
        made[id] = made_up_buffer(engine, count++);  // also the seed
      id = made[id];
    });
    return op;
  };
  engine.begin_pass({});
  for (Op earlier : kernel.preparation) {
    earlier.lanes_to_build_for = ~0U;  // its plain form
    engine.prepare(with_buffers(earlier)).run_whole();
  }
  const Op op = with_buffers(kernel.trial);
  prepare(op).run_whole();
  std::vector<uint> bits;
  for (const Op& part : op.apart()) {
    for (const BufferId buffer : part.buffers()) {
      bits.resize(bits.size() + kernel.trial_floats);
      engine.read(buffer, 0, std::as_writable_bytes(std::span{bits}.last(kernel.trial_floats)));
    }
  }
  return bits;
}

}  // namespace burro::nn
