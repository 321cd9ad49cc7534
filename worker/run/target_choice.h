#pragma once

#include <string_view>

#include "kernels/device/target.h"

namespace burro {

// From the value of --device: "host", what cpu::parse_processor() takes, or what choose_device() takes.
// Without a value it is the best OpenCL device, or else the CPU engine. A device uses this user's cache.
Target choose_target(std::string_view wanted);

std::string target_name(const Target& target);

// Logs the program's version, and all about the device.
void log_target(const Target& target);

}  // namespace burro
