// The OpenCL programs of training: which sources each one joins, and with which defines.
#pragma once

#include "kernels/nn/tiling.h"
#include "kernels/opencl/device.h"

namespace burro::nn {

// A device whose own fma misrounds gets that of cl/software_fma.cl, which is exact but far slower.
enum class Fma : std::uint8_t { kDevices, kSoftware };

// The kernels of one file, in vectors of so many lanes.
opencl::ProgramSource lane_program(std::string_view file, uint lanes, Fma fma);
opencl::ProgramSource product_program(const Tiling& tiling, const Product& product, Fma fma);
inline constexpr std::string_view kOperationsFile = "nn/cl/operations.cl";

// A work-item of the kernel `peak` does so many fma of vectors in each turn.
inline constexpr uint kPeakChains = 12;
inline constexpr uint kPeakSteps = 8;
opencl::ProgramSource peak_program(uint lanes);

}  // namespace burro::nn
