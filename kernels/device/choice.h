// Which device a run gets.
#pragma once

#include <optional>
#include <string_view>

#include "kernels/device/catalog.h"

namespace burro {

// Why no device can be used, or else what to install.
std::string no_device_message(const DeviceCatalog& catalog);

// The strongest usable GPU, else the strongest other device.
std::optional<DeviceInfo> best_device(const std::vector<DeviceInfo>& devices);

// `wanted` is an index, part of a device's or platform's name in any letter case, or empty for the best device.
DeviceInfo choose_device(const DeviceCatalog& catalog, std::string_view wanted);

}  // namespace burro
