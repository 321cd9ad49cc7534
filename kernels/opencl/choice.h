// Which device a run gets.
#pragma once

#include <optional>
#include <string_view>

#include "kernels/opencl/catalog.h"

namespace burro::opencl {

inline constexpr std::string_view kNoDeviceMessage =
    "found no usable OpenCL device. Install your GPU's OpenCL driver (on Debian: nvidia-opencl-icd, intel-opencl-icd "
    "or, for AMD, mesa-opencl-icd) "
    "or pocl-opencl-icd for the CPU. `--device host` needs no driver, but is far slower.";

// The strongest usable GPU, else the strongest other device.
std::optional<DeviceInfo> best_device(const std::vector<DeviceInfo>& devices);

// `wanted` is an index, part of a device's or platform's name in any letter case, or empty for the best device.
DeviceInfo choose_device(const Catalog& catalog, std::string_view wanted);

}  // namespace burro::opencl
