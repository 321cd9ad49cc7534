// Asks OpenCL for its platforms and devices.
#include <fmt/core.h>

#include "kernels/opencl/api.h"
#include "kernels/opencl/back_end.h"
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

void query_nvidia(const cl::Device& device, DeviceInfo& info) {
  const auto number = [&](cl_device_info key) {
    cl_uint value = 0;
    clGetDeviceInfo(device(), key, sizeof value, &value, nullptr);
    return value;
  };
  info.nvidia_capability =
      10 * number(CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV) + number(CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV);
  clGetDeviceInfo(device(), CL_DEVICE_UUID_KHR, info.uuid.size(), info.uuid.data(), nullptr);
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
  if (info.is_by("nvidia")) query_nvidia(device, info);
  info.lanes_per_unit = lanes_per_unit_of(info, info.nvidia_capability);
  constexpr cl_device_fp_config kIeee = CL_FP_ROUND_TO_NEAREST | CL_FP_INF_NAN;
  info.has_ieee_floats = (device.getInfo<CL_DEVICE_SINGLE_FP_CONFIG>() & kIeee) == kIeee;
  info.has_integer_dot =
      (" " + tidy(device.getInfo<CL_DEVICE_EXTENSIONS>()) + " ").find(" cl_khr_integer_dot_product ") !=
      std::string::npos;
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

void add_platform(const cl::Platform& platform, DeviceCatalog& catalog) {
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

DeviceCatalog discover() {
#ifdef BURRO_PORTABLE
  if (find_in_opencl("clGetPlatformIDs") == nullptr) return {.lacks_library = true};
#endif
  std::vector<cl::Platform> platforms;
  try {
    cl::Platform::get(&platforms);
  } catch (const cl::Error& error) {
    if (error.err() != CL_PLATFORM_NOT_FOUND_KHR) throw DeviceError{describe(error)};
  }
  DeviceCatalog catalog;
  for (const cl::Platform& platform : platforms) add_platform(platform, catalog);
  return catalog;
}

}  // namespace burro::opencl
