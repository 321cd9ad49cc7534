// OpenCL as a back end. No type or error of OpenCL's leaves this folder.
#pragma once

#include "kernels/device/device.h"

namespace burro::opencl {

DeviceCatalog discover();
std::unique_ptr<Device> open(const Target& target);
// For another back end. The device is opened only if a program is not in the cache.
ProgramCompiler compiler_for(const Target& target);

}  // namespace burro::opencl
