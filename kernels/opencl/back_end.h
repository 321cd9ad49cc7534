// OpenCL as a back end. No type or error of OpenCL's leaves this folder.
#pragma once

#include "kernels/device/device.h"

namespace burro::opencl {

DeviceCatalog discover();
std::unique_ptr<Device> open(const Target& target);

}  // namespace burro::opencl
