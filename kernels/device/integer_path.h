// The instructions with which a device multiplies the bytes of arithmetic 2. All paths give the same bits.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

#include "kernels/device/catalog.h"

namespace burro {

enum class IntegerPath : std::uint8_t { kMma, kDp4a, kAmd, kIntel, kPortable };

inline constexpr std::array<std::string_view, 5> kIntegerPathNames{"mma", "dp4a", "amd", "intel", "portable"};

inline std::string_view name_of(IntegerPath path) { return kIntegerPathNames.at(static_cast<std::size_t>(path)); }

// Those that the device may have, the fastest first. Only a trial shows whether AMD's or Intel's driver has its own.
inline std::vector<IntegerPath> integer_paths_of(const DeviceInfo& device) {
  std::vector<IntegerPath> paths;
  const bool is_gpu = device.type == DeviceType::kGpu;
  if (device.nvidia_capability >= 80) paths.push_back(IntegerPath::kMma);
  if (device.nvidia_capability >= 61) paths.push_back(IntegerPath::kDp4a);
  if (is_gpu && (device.is_by("amd") || device.is_by("advanced micro"))) paths.push_back(IntegerPath::kAmd);
  if (is_gpu && device.is_by("intel")) paths.push_back(IntegerPath::kIntel);
  paths.push_back(IntegerPath::kPortable);
  return paths;
}

}  // namespace burro
