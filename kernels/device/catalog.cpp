#include "kernels/device/catalog.h"

#include <fmt/ranges.h>

#include "support/files.h"
#include "support/system.h"
#include "support/text.h"

namespace burro {

bool DeviceInfo::is_by(std::string_view maker) const { return lower_case(vendor).find(maker) != std::string::npos; }

unsigned lanes_per_unit_of(const DeviceInfo& device, unsigned nvidia_capability) {
  if (device.type == DeviceType::kCpu) return std::max(device.float_lanes, 1U);
  if (device.is_by("intel")) return 8;  // it counts execution units
  if (device.is_by("nvidia")) {
    if (nvidia_capability / 10 == 3) return 192;
    return nvidia_capability == 60 || (nvidia_capability >= 70 && nvidia_capability <= 80) ? 64 : 128;
  }
  // AMD's own drivers name a card by its architecture, and from gfx1010 on they count pairs of units.
  return device.name.starts_with("gfx1") || device.is_by("apple") ? 128 : 64;
}

std::optional<std::string> driver_cache_problem() {
  const std::filesystem::path folder = system::driver_cache_folder();
  const std::optional<std::string> cause = why_not_writable(folder);
  if (!cause) return std::nullopt;
  return fmt::format(
      "the driver cannot write its cache in {} ({}); free that folder, or name another in XDG_CACHE_HOME",
      folder.string(), *cause);
}

std::string name_of(DeviceType type) {
  if (type == DeviceType::kGpu) return "GPU";
  return type == DeviceType::kCpu ? "CPU" : "other";
}

std::vector<std::string> describe_device(const DeviceInfo& device) {
  return {
      fmt::format("Vendor: {}; type: {}; driver version: {}", device.vendor, name_of(device.type),
                  device.driver_version),
      fmt::format("OpenCL version: {}", device.opencl_version),
      fmt::format("Compute units: {}; lanes: {}; clock: {} MHz; address bits: {}; alignment: {} bits",
                  device.compute_units, device.lanes(), device.clock_mhz, device.address_bits, device.alignment_bits),
      fmt::format("Global memory: {}; largest buffer: {}; local memory: {}; constant buffer: {}",
                  format_bytes(device.global_memory), format_bytes(device.largest_buffer),
                  format_bytes(device.local_memory), format_bytes(device.constant_buffer)),
      fmt::format("Work-item dimensions: {}; work-item sizes: {}; device work-group limit: {}",
                  device.max_item_sizes.size(), fmt::join(device.max_item_sizes, " x "), device.max_group_size),
  };
}

}  // namespace burro
