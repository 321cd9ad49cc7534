#include "kernels/nn/twin/lane_kernels.h"

#include <array>
#include <stdexcept>

#include "kernels/nn/twin/dialect.h"

#define LANES 1

namespace burro::nn {
namespace {

// The build writes these two: the sources of the kernels, and the lists kScalarKernels and kVectorKernels.
#include "scalar_kernels.inc"
#include "vector_kernels.inc"

}  // namespace

std::span<const LaneKernel> lane_kernels() {
  static const std::vector<LaneKernel> all = [] {
    std::vector<LaneKernel> kernels{kScalarKernels.begin(), kScalarKernels.end()};
    kernels.insert(kernels.end(), kVectorKernels.begin(), kVectorKernels.end());
    return kernels;
  }();
  return all;
}

const LaneKernel& lane_kernel(const Op& op, std::span<const LaneKernel> kernels) {
  for (const LaneKernel& candidate : kernels) {
    if (candidate.name == op.kernel && candidate.inputs == op.inputs.size() && candidate.outputs == op.outputs.size())
      return candidate;
  }
  throw std::logic_error{"there is no kernel " + std::string{op.kernel} + " for so many inputs and outputs"};
}

}  // namespace burro::nn
