// The ways to cut a matrix product into tiles. All of them give the same bits.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "kernels/device/integer_path.h"
#include "kernels/nn/op.h"
#include "support/clock.h"

namespace burro::nn {

// What a second launch costs beyond the device's time. Small nets are bound by the host, which queues the launches.
inline constexpr Seconds kHostTimeOfLaunch{5e-6};

struct Tiling {
  uint rows = 0;  // of a tile
  uint columns = 0;
  // The rows and columns of a work-item. If that is the whole tile, the tiling is solo, and has no slab in local
  // memory.
  uint item_rows = 0;
  uint item_columns = 0;
  uint slab_depth = 0;
  uint lanes = kNarrowestVector;
  uint slices = 1;                  // in a work-group, each at another part of the same tile
  bool is_plain = false;            // it takes only plain matrices, as cl/product/product_plain.cl says
  std::optional<IntegerPath> path;  // if it is for integer products, whose depths count words

  [[nodiscard]] uint items() const {
    return rows / item_rows * (columns / item_columns) * (path == IntegerPath::kWgmma ? 4 : slices);  // its teams
  }
  [[nodiscard]] bool is_solo() const { return items() == 1; }
  [[nodiscard]] bool is_on_tensor_cores() const { return path && takes_tensor_cores(*path); }
  // On tensor cores the slab is cut into stages of so many words.
  [[nodiscard]] uint stage_depth() const { return 128 / item_columns; }
  [[nodiscard]] std::uint64_t local_bytes() const;
  [[nodiscard]] bool unpacks() const { return path == IntegerPath::kPortable && !is_solo(); }
  // A solo weight gradient takes this many tiles, one below another, as one.
  [[nodiscard]] uint blocks(const Product& product) const;
  [[nodiscard]] uint tiles_of(const Product& product) const;
  [[nodiscard]] bool needs_reduction(const Product& product) const;
  // Such as "64x128/8x8/16", "32x32/4x4/16*4", "128x128/16x8/8p", "8x32/16" or "64x64/8x4/64:mma"
  [[nodiscard]] std::string name() const;
  bool operator==(const Tiling&) const = default;
};

// Solo tilings are for CPUs, and group tilings for GPUs.
const std::vector<Tiling>& solo_tilings();
const std::vector<Tiling>& group_tilings();
// Those of a path, for a GPU or else a CPU.
std::vector<Tiling> integer_tilings(IntegerPath path, bool is_for_gpu);

// Whether the device's limits and the product's shape allow it.
bool can_use(const Tiling& tiling, const DeviceInfo& device, const Product& product);

// Whether a tiling for GPUs may not fit the device's registers. Only the tuner, which measures it, chooses such a one.
bool may_spill(const Tiling& tiling, const DeviceInfo& device);

// The tilings worth trying for this kind of device, the likeliest best first. The last runs anywhere. Only an integer
// product goes by the path.
std::vector<Tiling> ranked_tilings(const DeviceInfo& device, const Product& product,
                                   IntegerPath path = IntegerPath::kPortable);

// The width of vectors in the kernels that work lane by lane.
uint lanes_for(const DeviceInfo& device, uint columns);

}  // namespace burro::nn
