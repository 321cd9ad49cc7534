// An op as a device runs it: which kernel of which program, in work-groups of which size. Making one touches no device.
#pragma once

#include "kernels/nn/device/tiled_kernels.h"

namespace burro::nn {

struct KernelCall {
  Op op;  // its arguments and buffers are the kernel's
  ProgramSource program;
  std::string_view entry;
  uint group_size = 1;
  uint count = 0;       // of lanes or tiles
  uint item_share = 0;  // of those, for each work-item; 0 if a work-group does one together, and needs its whole size
  uint most_groups = ~0U;  // of a launch; if there are more tiles, its work-groups share them
};

// They run one after another.
using KernelCalls = std::vector<KernelCall>;

// The plain kernel of any op but a product. `widest` is lanes_for() the batch.
KernelCall lane_call(const Op& op, const DeviceInfo& device, uint widest);
KernelCall tiled_call(const Op& op, const TiledKernel& tiled);
// The product, and the sum of its parts if the tiling leaves that to a second kernel.
KernelCalls product_calls(const Op& op, const Tiling& tiling, const DeviceInfo& device, uint widest);

}  // namespace burro::nn
