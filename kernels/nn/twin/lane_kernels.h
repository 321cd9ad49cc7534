// The kernels that work lane by lane, which are all but the products. Their twin is their own source, compiled as C++.
#pragma once

#include <span>

#include "kernels/nn/cl/lane_loop.h"
#include "kernels/nn/op.h"

namespace burro::nn {

// The twin's builds of all of them.
std::span<const LaneKernel> lane_kernels();
// The op's kernel among these builds.
const LaneKernel& lane_kernel(const Op& op, std::span<const LaneKernel> kernels = lane_kernels());

}  // namespace burro::nn
