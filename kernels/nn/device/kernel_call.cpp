#include "kernels/nn/device/kernel_call.h"

#include "kernels/nn/convolution.h"
#include "kernels/nn/twin/lane_kernels.h"

namespace burro::nn {

KernelCall lane_call(const Op& op, const DeviceInfo& device, uint widest) {
  const LaneKernel& source = lane_kernel(op);
  // A small op keeps more of a GPU busy with one lane for each work-item.
  constexpr uint kFewLanes = 1 << 15;
  const bool is_cpu = device.type == DeviceType::kCpu;
  const bool has_long_arrays = op.kernel.starts_with("attend_in_bytes");  // for each lane
  const bool is_large = op.lanes_to_build_for.value_or(op.lanes) > kFewLanes && !has_long_arrays;
  const uint lanes = source.takes_vectors && (is_cpu || is_large) ? widest : 1;
  // A tiny op is spread over more compute units in small work-groups.
  constexpr uint kTinyOp = 1 << 11;
  const uint group_size = is_cpu ? 64 : op.lanes <= kTinyOp ? 16 : 128;
  KernelCall call{op, lane_program(source.file, lanes, op.has_halves()), source.name, group_size, op.lanes, lanes};
  call.program.resident_groups = 4;
  return call;
}

KernelCall tiled_call(const Op& op, const TiledKernel& tiled) {
  KernelCall call{op, tiled.program, "tiled", tiled.items, tiled.groups};
  call.op.label += op.tail.empty() ? ", tiled" : ", then " + std::string{op.tail.back().kernel};
  for (const Op& next : op.tail) {
    call.op.arguments = call.op.arguments.followed_by(next.arguments);
    call.op.inputs.insert(call.op.inputs.end(), next.inputs.begin() + 1, next.inputs.end());
    call.op.outputs.insert(call.op.outputs.end(), next.outputs.begin(), next.outputs.end());
  }
  return call;
}

KernelCalls product_calls(const Op& op, const Tiling& tiling, const DeviceInfo& device, uint widest) {
  const auto& product = *op.arguments.as<Product>();
  ProductLaunches launches = launches_of(op, tiling.slices > 1);
  launches.product.label.append(" ").append(tiling.name());
  const uint solo_group = tiling.lanes == kWidestVector ? 1 : 16;
  KernelCalls calls{{launches.product, product_program(tiling, product, device, launches.product.has_halves()),
                     "product", tiling.is_solo() ? solo_group : tiling.items(), tiling.tiles_of(product),
                     tiling.is_solo() ? 1U : 0U}};
  if (tiling.path == IntegerPath::kWgmma) calls.front().most_groups = device.compute_units;
  if (launches.reduce) calls.push_back(lane_call(*launches.reduce, device, widest));
  return calls;
}

}  // namespace burro::nn
