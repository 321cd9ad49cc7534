// A layer for the OpenCL loader, named in OPENCL_LAYERS, that shows PoCL's devices as GPUs of BURRO_TEST_GPU_VENDOR.
// Unlike LD_PRELOAD it also reaches the BOINC client, which looks OpenCL's functions up by name.
#include <CL/cl_layer.h>

#include <array>
#include <cstdlib>
#include <cstring>
#include <string_view>

namespace {

const cl_icd_dispatch* real = nullptr;

cl_int answer(const void* value, size_t size, size_t room, void* destination, size_t* needed) {
  if (needed != nullptr) *needed = size;
  if (destination == nullptr) return CL_SUCCESS;
  if (room < size) return CL_INVALID_VALUE;
  std::memcpy(destination, value, size);
  return CL_SUCCESS;
}

bool is_pocl(cl_platform_id platform) {
  std::array<char, 256> name{};
  real->clGetPlatformInfo(platform, CL_PLATFORM_NAME, name.size(), name.data(), nullptr);
  return std::string_view{name.data()}.starts_with("Portable");
}

cl_int get_device_ids(cl_platform_id platform, cl_device_type type, cl_uint room, cl_device_id* devices,
                      cl_uint* count) {
  if (!is_pocl(platform) || (type & CL_DEVICE_TYPE_GPU) == 0) {
    if (count != nullptr) *count = 0;
    return CL_DEVICE_NOT_FOUND;
  }
  return real->clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, room, devices, count);
}

cl_int get_device_info(cl_device_id device, cl_device_info name, size_t room, void* destination, size_t* needed) {
  constexpr cl_device_type kGpu = CL_DEVICE_TYPE_GPU;
  if (name == CL_DEVICE_TYPE) return answer(&kGpu, sizeof kGpu, room, destination, needed);
  if (const char* vendor = std::getenv("BURRO_TEST_GPU_VENDOR"); name == CL_DEVICE_VENDOR && vendor != nullptr) {
    return answer(vendor, std::strlen(vendor) + 1, room, destination, needed);
  }
  return real->clGetDeviceInfo(device, name, room, destination, needed);
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the header's names vary with its version

cl_int clGetLayerInfo(cl_layer_info name, size_t room, void* destination, size_t* needed) {
  constexpr cl_layer_api_version kVersion = CL_LAYER_API_VERSION_100;
  return name == CL_LAYER_API_VERSION ? answer(&kVersion, sizeof kVersion, room, destination, needed)
                                      : CL_INVALID_VALUE;
}

cl_int clInitLayer(cl_uint /*count*/, const cl_icd_dispatch* target, cl_uint* own_count, const cl_icd_dispatch** own) {
  static cl_icd_dispatch functions{};  // the loader passes the empty ones on
  real = target;
  functions.clGetDeviceIDs = get_device_ids;
  functions.clGetDeviceInfo = get_device_info;
  *own = &functions;
  *own_count = sizeof functions / sizeof(void*);
  return CL_SUCCESS;
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
