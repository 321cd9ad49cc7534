#include "kernels/opencl/catalog.h"

#include <fmt/ranges.h>

#include "kernels/opencl/api.h"
#include "support/files.h"
#include "support/system.h"
#include "support/text.h"

namespace burro::opencl {
namespace {

// Drivers pad their strings with spaces and zero bytes.
std::string tidy(const std::string& text) { return trimmed(text.substr(0, text.find('\0'))); }

std::string find_problem(const cl::Device& device) {
  const std::string language = tidy(device.getInfo<CL_DEVICE_OPENCL_C_VERSION>());
  if (language.starts_with("OpenCL C 1.0") || language.starts_with("OpenCL C 1.1")) {
    return fmt::format("it has {}, and Burro needs 1.2", language);
  }
  if (device.getInfo<CL_DEVICE_AVAILABLE>() == CL_FALSE) return "its driver says that it is not available";
  if (device.getInfo<CL_DEVICE_COMPILER_AVAILABLE>() == CL_FALSE) return "its driver has no compiler";
  if (device.getInfo<CL_DEVICE_ENDIAN_LITTLE>() == CL_FALSE) return "it is big-endian";
  if (tidy(device.getInfo<CL_DEVICE_PROFILE>()) != "FULL_PROFILE" &&
      device.getInfo<CL_DEVICE_EXTENSIONS>().find("cles_khr_int64") == std::string::npos) {
    return "it has no 64-bit integers";
  }
  return {};
}

unsigned nvidia_capability_of(const cl::Device& device) {
  cl_uint major = 0;
  cl_uint minor = 0;
  clGetDeviceInfo(device(), CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV, sizeof major, &major, nullptr);
  clGetDeviceInfo(device(), CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV, sizeof minor, &minor, nullptr);
  return 10 * major + minor;
}

void query(const cl::Device& device, DeviceInfo& info) {
  info.name = tidy(device.getInfo<CL_DEVICE_NAME>());
  info.vendor = tidy(device.getInfo<CL_DEVICE_VENDOR>());
  const cl_device_type type = device.getInfo<CL_DEVICE_TYPE>();
  if ((type & CL_DEVICE_TYPE_CPU) != 0) info.type = DeviceType::kCpu;
  if ((type & CL_DEVICE_TYPE_GPU) != 0) info.type = DeviceType::kGpu;
  info.driver_version = tidy(device.getInfo<CL_DRIVER_VERSION>());
  info.opencl_version = tidy(device.getInfo<CL_DEVICE_VERSION>());
  info.address_bits = device.getInfo<CL_DEVICE_ADDRESS_BITS>();
  info.clock_mhz = device.getInfo<CL_DEVICE_MAX_CLOCK_FREQUENCY>();
  info.compute_units = device.getInfo<CL_DEVICE_MAX_COMPUTE_UNITS>();
  info.float_lanes = device.getInfo<CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT>();
  info.nvidia_capability = info.is_by("nvidia") ? nvidia_capability_of(device) : 0;
  info.lanes_per_unit = lanes_per_unit_of(info, info.nvidia_capability);
  constexpr cl_device_fp_config kIeee = CL_FP_ROUND_TO_NEAREST | CL_FP_INF_NAN;
  info.has_ieee_floats = (device.getInfo<CL_DEVICE_SINGLE_FP_CONFIG>() & kIeee) == kIeee;
  cl_bool unified = CL_FALSE;
  device.getInfo(CL_DEVICE_HOST_UNIFIED_MEMORY, &unified);
  info.shares_host_memory = unified == CL_TRUE;
  info.global_memory = device.getInfo<CL_DEVICE_GLOBAL_MEM_SIZE>();
  info.largest_buffer = device.getInfo<CL_DEVICE_MAX_MEM_ALLOC_SIZE>();
  info.local_memory = device.getInfo<CL_DEVICE_LOCAL_MEM_SIZE>();
  info.constant_buffer = device.getInfo<CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE>();
  info.alignment_bits = device.getInfo<CL_DEVICE_MEM_BASE_ADDR_ALIGN>();
  info.max_group_size = device.getInfo<CL_DEVICE_MAX_WORK_GROUP_SIZE>();
  info.max_item_sizes = device.getInfo<CL_DEVICE_MAX_WORK_ITEM_SIZES>();
  info.problem = find_problem(device);
}

void add_platform(const cl::Platform& platform, Catalog& catalog) {
  PlatformInfo& info = catalog.platforms.emplace_back();
  std::vector<cl::Device> devices;
  try {
    info.name = tidy(platform.getInfo<CL_PLATFORM_NAME>());
    info.vendor = tidy(platform.getInfo<CL_PLATFORM_VENDOR>());
    info.version = tidy(platform.getInfo<CL_PLATFORM_VERSION>());
    platform.getDevices(CL_DEVICE_TYPE_ALL, &devices);
  } catch (const cl::Error& error) {
    if (error.err() != CL_DEVICE_NOT_FOUND) info.problem = describe(error);
  }
  if (devices.empty() && info.problem.empty() && info.name == kPoclName)
    info.problem = driver_cache_problem().value_or("");
  for (const cl::Device& device : devices) {
    DeviceInfo entry{.id = device(),
                     .index = catalog.devices.size(),
                     .platform = catalog.platforms.size() - 1,
                     .platform_name = info.name};
    try {
      query(device, entry);
    } catch (const cl::Error& error) {
      entry.problem = describe(error);
    }
    catalog.devices.push_back(std::move(entry));
  }
}

}  // namespace

bool DeviceInfo::is_by(std::string_view maker) const { return lower_case(vendor).find(maker) != std::string::npos; }

Catalog discover() {
#ifdef BURRO_PORTABLE
  if (find_in_opencl("clGetPlatformIDs") == nullptr) return {.lacks_library = true};
#endif
  std::vector<cl::Platform> platforms;
  try {
    cl::Platform::get(&platforms);
  } catch (const cl::Error& error) {
    if (error.err() != CL_PLATFORM_NOT_FOUND_KHR) throw DeviceError{describe(error)};
  }
  Catalog catalog;
  for (const cl::Platform& platform : platforms) add_platform(platform, catalog);
  return catalog;
}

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

std::string type_name(DeviceType type) {
  if (type == DeviceType::kGpu) return "GPU";
  return type == DeviceType::kCpu ? "CPU" : "other";
}

std::vector<std::string> describe(const DeviceInfo& device) {
  return {
      fmt::format("Vendor: {}; type: {}; driver version: {}", device.vendor, type_name(device.type),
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

}  // namespace burro::opencl
