// NVIDIA's driver as a back end, for its graphs. It runs the PTX that the same driver's OpenCL compiles.
#pragma once

#include "kernels/device/device.h"

namespace burro::cuda {

// Whether the driver's library is there, and knows this device.
bool can_reach(const DeviceInfo& device);
std::unique_ptr<Device> open(const DeviceInfo& device, ProgramCompiler compiler);

// OpenCL's PTX adds the launch's offsets to each id, from registers that CUDA does not set. This makes them 0.
std::string without_offsets(const std::string& ptx);

}  // namespace burro::cuda
