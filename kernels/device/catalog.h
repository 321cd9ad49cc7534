// The platforms and devices that this machine has, as plain data.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace burro {

inline constexpr std::string_view kPoclName = "Portable Computing Language";

enum class DeviceType { kGpu, kCpu, kOther };

struct DeviceInfo {
  void* id = nullptr;        // the back end's handle
  std::size_t index = 0;     // counts through all platforms
  std::size_t platform = 0;  // position in DeviceCatalog::platforms
  std::string platform_name;
  std::string name;
  std::string vendor;
  DeviceType type = DeviceType::kOther;
  std::string driver_version;
  std::string opencl_version;
  unsigned address_bits = 0;
  unsigned clock_mhz = 0;
  unsigned compute_units = 0;
  unsigned lanes_per_unit = 128;   // floats that a compute unit works on at once
  unsigned nvidia_capability = 0;  // 89 for 8.9; 0 for another maker
  std::array<char, 16> uuid{};     // known only of NVIDIA's
  unsigned float_lanes = 0;        // of its vector instructions
  bool has_ieee_floats = false;    // rounds to nearest, and has infinities
  bool has_integer_dot = false;    // it lists cl_khr_integer_dot_product
  bool shares_host_memory = false;
  std::uint64_t global_memory = 0;
  std::uint64_t largest_buffer = 0;
  std::uint64_t local_memory = 0;
  std::uint64_t constant_buffer = 0;
  unsigned alignment_bits = 0;
  std::size_t max_group_size = 0;
  std::vector<std::size_t> max_item_sizes;  // one for each dimension
  std::string problem;                      // why Burro cannot use it; empty if it can

  // `maker` is in lower case.
  [[nodiscard]] bool is_by(std::string_view maker) const;
  [[nodiscard]] unsigned lanes() const { return compute_units * lanes_per_unit; }
  [[nodiscard]] std::size_t largest_group() const { return std::min(max_group_size, max_item_sizes.at(0)); }
  // Makers count compute units in their own ways. These are a CPU's threads, or 128 lanes each of any other device.
  [[nodiscard]] unsigned standard_units() const {
    return std::max(type == DeviceType::kCpu ? compute_units : lanes() / 128, 1U);
  }
};

struct PlatformInfo {
  std::string name;
  std::string vendor;
  std::string version;
  std::string problem;  // why its devices could not be listed; empty if they were
};

struct DeviceCatalog {
  std::vector<PlatformInfo> platforms;
  std::vector<DeviceInfo> devices;
  bool lacks_library = false;  // only a portable build can start without OpenCL's
};

// A platform or device that fails to answer is listed with its problem, and hides no other.
DeviceCatalog discover_devices();

// OpenCL does not report this, so it is derived from the maker and architecture. `nvidia_capability` is 89 for 8.9.
unsigned lanes_per_unit_of(const DeviceInfo& device, unsigned nvidia_capability);

// A driver that cannot write its cache may show no device, or fail to compile. This says so, if it is the case.
std::optional<std::string> driver_cache_problem();

std::string name_of(DeviceType type);

// Everything about a device that a bug report needs, in a few lines.
std::vector<std::string> describe_device(const DeviceInfo& device);

}  // namespace burro
