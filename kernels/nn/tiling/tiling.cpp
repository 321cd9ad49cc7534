#include "kernels/nn/tiling/tiling.h"

#include <fmt/core.h>

#include <algorithm>

#include "kernels/nn/convolution.h"

namespace burro::nn {
namespace {

constexpr Tiling solo(uint rows, uint columns, uint lanes) { return {rows, columns, rows, columns, 0, lanes}; }

constexpr Tiling plain(uint rows, uint columns, uint item_rows, uint item_columns, uint slab_depth) {
  return {rows, columns, item_rows, item_columns, slab_depth, kNarrowestVector, 1, /*is_plain=*/true};
}

// Each place sees only its own pixel, and no row or column of the weights is padding.
bool has_plain_matrices(const Product& product) {
  const uint taps = product.direction == kWeightGradient ? product.rows : product.depth;
  return taps == product.channels && product.stride_y.value == 1 && product.stride_x.value == 1 &&
         product.padding_y == 0 && product.padding_x == 0 && product.filters == product.weight_columns &&
         product.depth % kWidestVector == 0;
}

constexpr Tiling kAnywhere = solo(4, 4, 4);

// The estimated time of one value of k for all tiles, counted in fma of a vector.
double solo_time(const Tiling& tiling, const DeviceInfo& device, const Product& product) {
  const uint width = std::min(tiling.lanes, std::max(device.float_lanes, 1U));
  const double vectors = 1.0 * tiling.columns / width;
  const double sums = tiling.rows * vectors;
  const double registers = device.float_lanes >= 16 ? 32 : 16;
  const double spills = sums + vectors + 1 > registers ? sums : 0;
  const double tiles =
      1.0 * divide_up(product.rows + product.bias_rows, tiling.rows) * divide_up(product.columns, tiling.columns);
  // Eight sums must be under way to hide the latency of an fma.
  return tiles * (std::max(sums, 8.0) + (tiling.rows + 2 * vectors) / 2 + spills);
}

// The estimated cycles of the busiest compute unit. The constants were fitted to an H200, whose units each have 65,536
// registers and four schedulers of 32 work-items.
double group_time(const Tiling& tiling, const DeviceInfo& device, const Product& product) {
  constexpr double kSlabLatency = 800;
  constexpr double kFoldTime = 14'000;
  constexpr uint kStartAndFinish = 32;  // in values of k
  const uint sums = tiling.item_rows * tiling.item_columns;
  const double fetches =
      (tiling.is_plain ? 2.0 : 5.0) * (tiling.rows + tiling.columns) * tiling.slices / tiling.items();
  const double instructions = sums + tiling.item_rows + tiling.item_columns + fetches;
  const uint turns = tiling.slices > 1 ? divide_up(parts_of(product), tiling.slices) : 1;
  const uint depth = turns * round_up(product.part_depth, tiling.slab_depth) + kStartAndFinish;
  const auto wave_time = [&](uint groups) {
    const double busy = instructions * (divide_up(groups * tiling.items(), 128) + 0.5);
    return groups == 0 ? 0 : depth * std::max(busy, kSlabLatency / tiling.slab_depth / (tiling.unpacks() ? 4 : 1));
  };
  const uint groups = divide_up(tiling.tiles_of(product), device.standard_units());
  const uint registers = tiling.is_plain ? 256 : sums * 5 / 4 + 56;
  const uint at_once = std::max(65'536 / (registers * tiling.items()), 1U);
  const uint full_waves = groups / at_once;
  return full_waves * wave_time(at_once) + wave_time(groups % at_once) +
         (tiling.needs_reduction(product) ? kFoldTime : 0);
}

// On tensor cores the time goes to loading the operands, and a work-group that is alone in its unit hides less of it.
double mma_time(const Tiling& tiling, const DeviceInfo& device, const Product& product) {
  // The largest tile's input gradient is short of registers, and its many stores show where the sums are short.
  const bool is_cramped =
      product.direction == kInputGradient && tiling.item_rows > 8 && product.depth == product.tap_channels.value;
  return (divide_up(tiling.tiles_of(product), device.standard_units()) + 0.5) * (tiling.rows + tiling.columns) *
         (is_cramped ? 1.5 : 1);
}

// The microseconds of the busiest compute unit, fitted to an H100. Its copying team sets the pace.
double wgmma_time(const Tiling& tiling, const DeviceInfo& device, const Product& product) {
  const bool is_plain =
      product.depth == (product.direction == kWeightGradient ? product.samples : product.tap_channels).value;
  const uint stages = divide_up(std::min(product.part_depth, product.depth), tiling.stage_depth());
  const double of_stage = (tiling.rows + tiling.columns) * tiling.stage_depth() / 24'000.0 + (is_plain ? 0 : 0.12);
  const double of_store = tiling.rows * tiling.columns / 12'000.0;
  return divide_up(tiling.tiles_of(product), device.standard_units()) * std::max(stages * of_stage + 0.3, of_store) +
         of_store;
}

}  // namespace

uint Tiling::blocks(const Product& product) const {
  // More blocks would take a narrow tiling, which Mesa uses, past that driver's limit on turns of loops.
  return is_solo() && product.direction == kWeightGradient && lanes == kWidestVector ? 12 : 1;
}

uint Tiling::tiles_of(const Product& product) const {
  const uint all_rows = product.rows + (is_solo() ? product.bias_rows : 0);
  return divide_up(all_rows, rows * blocks(product)) * divide_up(product.columns, columns) *
         (slices > 1 ? 1 : parts_of(product));
}

std::uint64_t Tiling::local_bytes() const {
  const std::uint64_t lines = rows + columns;
  if (is_on_tensor_cores()) return sizeof(uint) * slab_depth * lines;
  return sizeof(float) * 2 * (unpacks() ? 4 : slices) * slab_depth * (lines + 8);
}

bool Tiling::needs_reduction(const Product& product) const { return slices == 1 && adds_parts(product); }

std::string Tiling::name() const {
  const std::string suffix = path ? fmt::format(":{}", name_of(*path)) : "";
  if (is_solo()) return fmt::format("{}x{}/{}{}", rows, columns, lanes, suffix);
  const std::string slice = fmt::format("{}x{}/{}x{}/{}{}", rows, columns, item_rows, item_columns, slab_depth, suffix);
  return slices > 1 ? fmt::format("{}*{}", slice, slices) : is_plain ? slice + 'p' : slice;
}

const std::vector<Tiling>& solo_tilings() {
  static const std::vector<Tiling> all{solo(4, 64, 16), solo(8, 32, 16), solo(16, 16, 16),
                                       solo(6, 16, 16), solo(8, 4, 4),   kAnywhere};
  return all;
}

// The plain ones have wide sums: on NVIDIA's GPUs 8 by 12 is a fifth faster than 12 by 8.
const std::vector<Tiling>& group_tilings() {
  static const std::vector<Tiling> all{{128, 128, 16, 8, 8},     {64, 128, 16, 8, 8},       {64, 64, 4, 8, 16},
                                       {64, 64, 4, 4, 16},       {32, 128, 4, 8, 16},       {32, 64, 4, 4, 16},
                                       {32, 32, 4, 4, 32},       {16, 64, 4, 4, 16},        {32, 32, 4, 8, 8, 4, 8},
                                       {16, 16, 4, 4, 8, 4, 16}, plain(128, 128, 8, 16, 8), plain(128, 96, 8, 12, 16)};
  return all;
}

std::vector<Tiling> integer_tilings(IntegerPath path, bool is_for_gpu) {
  std::vector<Tiling> tilings = group_tilings();
  std::erase_if(tilings, [](const Tiling& tiling) { return tiling.slices > 1 || tiling.is_plain; });
  if (path == IntegerPath::kMma) {
    // The slab is all of the stages, which take 16 words each.
    tilings = {{128, 128, 16, 8, 48}, {64, 128, 8, 8, 48}, {128, 64, 8, 8, 48}};
  }
  if (path == IntegerPath::kWgmma) tilings = {{128, 128, 32, 4, 192}, {64, 128, 16, 4, 256}, {64, 256, 16, 8, 160}};
  if (path == IntegerPath::kPortable && !is_for_gpu) tilings = solo_tilings();
  for (Tiling& tiling : tilings) {
    tiling.path = path;
    if (tiling.unpacks()) tiling.slab_depth = 4;
  }
  return tilings;
}

bool can_use(const Tiling& tiling, const DeviceInfo& device, const Product& product) {
  if (tiling.is_solo()) {
    return product.samples.value % (product.direction == kWeightGradient ? tiling.lanes : tiling.columns) == 0;
  }
  if (tiling.is_plain && !has_plain_matrices(product)) return false;
  if (tiling.slices > 1 && (product.direction == kWeightGradient || !adds_parts(product))) return false;
  // CUDA can ask for more local memory than OpenCL reports.
  return tiling.items() <= device.largest_group() &&
         (tiling.path == IntegerPath::kWgmma || tiling.local_bytes() <= device.local_memory);
}

// The limits are those that AMD's and Intel's offline compilers show.
bool may_spill(const Tiling& tiling, const DeviceInfo& device) {
  if (tiling.is_solo() || device.is_by("nvidia")) return false;
  // A work-item holds its sums and, for each load of the next slabs, four values and an index.
  const auto loads = [&](uint width) {
    return divide_up(width * tiling.slab_depth / 4, tiling.items() / tiling.slices);
  };
  const uint held = tiling.item_rows * tiling.item_columns + 5 * (loads(tiling.rows) + loads(tiling.columns));
  return held > (device.is_by("intel") ? 51 : 128);
}

std::vector<Tiling> ranked_tilings(const DeviceInfo& device, const Product& product, IntegerPath path) {
  const bool is_cpu = device.type == DeviceType::kCpu;
  const bool of_bytes = product.operands == ElementType::kI8x4;
  const auto time = is_cpu                                    ? solo_time
                    : of_bytes && path == IntegerPath::kMma   ? mma_time
                    : of_bytes && path == IntegerPath::kWgmma ? wgmma_time
                                                              : group_time;
  std::vector<Tiling> ranked;
  for (const Tiling& tiling : of_bytes ? integer_tilings(path, !is_cpu) : is_cpu ? solo_tilings() : group_tilings()) {
    // A CPU driver that has no vectors of its own spreads work-items over them, and compiles wide tiles very slowly.
    if (can_use(tiling, device, product) && (!is_cpu || device.float_lanes > 1)) ranked.push_back(tiling);
  }
  std::stable_sort(ranked.begin(), ranked.end(), [&](const Tiling& a, const Tiling& b) {
    return std::pair{may_spill(a, device), time(a, device, product)} <
           std::pair{may_spill(b, device), time(b, device, product)};
  });
  Tiling last = kAnywhere;
  if (of_bytes) last.path = IntegerPath::kPortable;
  std::erase(ranked, last);
  ranked.push_back(last);
  return ranked;
}

uint lanes_for(const DeviceInfo& device, uint columns) {
  if (device.type != DeviceType::kCpu) return kNarrowestVector;
  if (device.float_lanes <= 1) return 1;
  return columns % kWidestVector == 0 ? kWidestVector : kNarrowestVector;
}

}  // namespace burro::nn
