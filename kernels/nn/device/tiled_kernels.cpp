#include "kernels/nn/device/tiled_kernels.h"

#include <map>

#include "kernels/nn/rounding.h"
#include "kernels/nn/twin/lane_kernels.h"
#include "kernels/nn/twin/product_trial.h"

namespace burro::nn {
namespace {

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
  const uint most_lanes = std::max(op.lanes_to_build_for.value_or(0), args.lanes.value) > 1024 ? 4096 : 1024;
  const uint items = device.is_by("nvidia") && device.largest_group() >= 1024 ? most_lanes / kNarrowestVector : 256;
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
  std::optional<TiledKernel> kernel = tiled_form_in_attention(op, device);
  if (const auto* args = op.arguments.as<Rounding>(); op.kernel == "round_matrix" && args->planes == 1)
    kernel = tiled_rounding(op, *args);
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
