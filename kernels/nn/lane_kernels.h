// The kernels that work lane by lane, which are all but the products. Their twin is their own source, compiled as C++.
#pragma once

#include <span>
#include <string_view>

#include "kernels/nn/op.h"

namespace burro::nn {

struct LaneKernel {
  std::string_view name;
  std::string_view file;
  bool takes_vectors;
  void (*twin)(Launch launch, const Arguments& arguments, Status* status, std::span<void* const> buffers);
};

std::span<const LaneKernel> lane_kernels();
const LaneKernel& lane_kernel(std::string_view name);

}  // namespace burro::nn
