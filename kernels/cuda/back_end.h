// NVIDIA's driver as a back end, for its graphs. It runs the PTX that the same driver's OpenCL compiles.
#pragma once

#include "kernels/device/device.h"

namespace burro::cuda {

// Whether the driver's library is there, and knows this device.
bool can_reach(const DeviceInfo& device);
std::unique_ptr<Device> open(const Target& target, ProgramCompiler compiler);

}  // namespace burro::cuda
