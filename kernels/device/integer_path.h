// The instructions with which a device multiplies the bytes of arithmetic 2. All paths give the same bits.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "kernels/cpu/processor.h"
#include "kernels/device/catalog.h"
#include "support/log.h"

namespace burro {

enum class IntegerPath : std::uint8_t { kWgmma, kMma, kDp4a, kAmd, kIntel, kAmx, kVnni, kPortable };

inline constexpr std::array<std::string_view, 8> kIntegerPathNames{"wgmma", "mma", "dp4a", "amd",
                                                                   "intel", "amx", "vnni", "portable"};

inline std::string_view name_of(IntegerPath path) { return kIntegerPathNames.at(static_cast<std::size_t>(path)); }

inline bool takes_tensor_cores(IntegerPath path) { return path == IntegerPath::kWgmma || path == IntegerPath::kMma; }

// Those that the device may have, the fastest first. Only a trial shows whether AMD's or Intel's driver has its own.
inline std::vector<IntegerPath> integer_paths_of(const DeviceInfo& device) {
  std::vector<IntegerPath> paths;
  const bool is_gpu = device.type == DeviceType::kGpu;
  if (device.nvidia_capability == 90) paths.push_back(IntegerPath::kWgmma);
  if (device.nvidia_capability >= 80) paths.push_back(IntegerPath::kMma);
  if (device.nvidia_capability >= 61) paths.push_back(IntegerPath::kDp4a);
  if (is_gpu && (device.is_by("amd") || device.is_by("advanced micro"))) paths.push_back(IntegerPath::kAmd);
  if (is_gpu && device.is_by("intel")) paths.push_back(IntegerPath::kIntel);
  paths.push_back(IntegerPath::kPortable);
  return paths;
}

inline std::vector<IntegerPath> integer_paths_of(const cpu::Processor& processor) {
  std::vector<IntegerPath> paths;
  if (processor.set == cpu::InstructionSet::kAvx512 && cpu::has_amx()) paths.push_back(IntegerPath::kAmx);
  if (processor.set == cpu::InstructionSet::kAvx512 && cpu::has_vnni()) paths.push_back(IntegerPath::kVnni);
  paths.push_back(IntegerPath::kPortable);
  return paths;
}

// The paths from the wanted one on, or else all.
inline std::vector<IntegerPath> paths_from(std::optional<IntegerPath> wanted, std::vector<IntegerPath> paths,
                                           std::string_view owner) {
  const auto first = std::ranges::find(paths, wanted.value_or(paths.front()));
  if (first != paths.end()) return {first, paths.end()};
  log::warning("{} has no integer path {}", owner, name_of(wanted.value()));
  return paths;
}

}  // namespace burro
