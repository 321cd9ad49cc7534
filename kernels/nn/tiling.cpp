#include "kernels/nn/tiling.h"

#include <fmt/core.h>

#include <algorithm>

#include "kernels/nn/convolution.h"

namespace burro::nn {
namespace {

constexpr Tiling solo(uint rows, uint columns, uint lanes) { return {rows, columns, rows, columns, 0, lanes}; }

constexpr Tiling kAnywhere = solo(4, 4, 4);

// Of one step in k for all tiles, in the time of one fma of a vector.
double solo_time(const Tiling& tiling, const opencl::DeviceInfo& device, const Product& product) {
  const uint width = std::min(tiling.lanes, std::max(device.float_lanes, 1U));
  const double vectors = 1.0 * tiling.columns / width;
  const double sums = tiling.rows * vectors;
  const double registers = device.float_lanes >= 16 ? 32 : 16;
  const double spills = sums + vectors + 1 > registers ? sums : 0;
  const double turning = product.direction == kWeightGradient ? 4 * vectors : 0;
  // Eight sums must be under way to hide the latency of an fma.
  return tiling.tiles_of(product) * (std::max(sums, 8.0) + (tiling.rows + 4 * vectors) / 4 + spills + turning);
}

// Of one step in k on the busiest compute unit, in instructions of 32 work-items.
double group_time(const Tiling& tiling, const opencl::DeviceInfo& device, const Product& product) {
  const double warps = divide_up(tiling.tiles_of(product), device.compute_units) * (tiling.items() / 32.0);
  const double reads = (tiling.item_rows + tiling.item_columns) / 4.0;
  const double fetches = (tiling.rows + tiling.columns) / 4.0 / tiling.items();
  const double instructions = tiling.item_rows * tiling.item_columns + 3 * reads + 40 * fetches;
  return instructions * std::max(warps, 4 + warps / 2);
}

}  // namespace

uint Tiling::tiles_of(const Product& product) const {
  const uint all_rows = product.rows + (is_solo() ? product.bias_rows : 0);
  return divide_up(all_rows, rows) * divide_up(product.columns, columns) * parts_of(product);
}

std::string Tiling::name() const {
  if (is_solo()) return fmt::format("{}x{}/{}", rows, columns, lanes);
  return fmt::format("{}x{}/{}x{}/{}", rows, columns, item_rows, item_columns, slab_depth);
}

const std::vector<Tiling>& solo_tilings() {
  static const std::vector<Tiling> all{solo(8, 32, 16), solo(12, 32, 16), solo(6, 64, 16),
                                       solo(4, 64, 16), solo(16, 16, 16), solo(8, 16, 16),
                                       solo(6, 16, 16), solo(8, 4, 4),    kAnywhere};
  return all;
}

const std::vector<Tiling>& group_tilings() {
  static const std::vector<Tiling> all{
      {128, 128, 8, 8, 8}, {128, 128, 8, 8, 16}, {128, 128, 16, 8, 8}, {64, 128, 8, 8, 8},  {64, 128, 8, 8, 16},
      {128, 64, 8, 8, 8},  {128, 64, 8, 8, 16},  {64, 64, 8, 8, 8},    {64, 64, 8, 8, 16},  {64, 64, 4, 8, 16},
      {64, 128, 4, 8, 16}, {64, 64, 4, 4, 16},   {32, 128, 8, 8, 8},   {32, 128, 4, 8, 16}, {32, 64, 4, 4, 16},
      {32, 32, 4, 4, 16},  {32, 32, 4, 4, 32},   {16, 64, 4, 4, 16}};
  return all;
}

bool can_use(const Tiling& tiling, const opencl::DeviceInfo& device, const Product& product) {
  if (tiling.is_solo()) {
    return product.samples.value % (product.direction == kWeightGradient ? tiling.lanes : tiling.columns) == 0;
  }
  const std::uint64_t slab_bytes = sizeof(float) * 2 * tiling.slab_depth * (tiling.rows + tiling.columns + 8);
  return tiling.items() <= std::min(device.max_group_size, device.max_item_sizes.at(0)) &&
         slab_bytes <= device.local_memory;
}

std::vector<Tiling> ranked_tilings(const opencl::DeviceInfo& device, const Product& product) {
  const bool is_cpu = device.type == opencl::DeviceType::kCpu;
  const auto time = is_cpu ? solo_time : group_time;
  std::vector<Tiling> ranked;
  for (const Tiling& tiling : is_cpu ? solo_tilings() : group_tilings()) {
    // A CPU driver that has no vectors of its own spreads work-items over them, and compiles wide tiles very slowly.
    if (can_use(tiling, device, product) && (!is_cpu || device.float_lanes > 1)) ranked.push_back(tiling);
  }
  std::stable_sort(ranked.begin(), ranked.end(), [&](const Tiling& a, const Tiling& b) {
    return time(a, device, product) < time(b, device, product);
  });
  std::erase(ranked, kAnywhere);
  ranked.push_back(kAnywhere);
  return ranked;
}

uint lanes_for(const opencl::DeviceInfo& device, uint columns) {
  if (device.type != opencl::DeviceType::kCpu) return kNarrowestVector;
  if (device.float_lanes <= 1) return 1;
  return columns % kWidestVector == 0 ? kWidestVector : kNarrowestVector;
}

}  // namespace burro::nn
