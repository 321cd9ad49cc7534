// Loaded with LD_PRELOAD, it stands between a program and the OpenCL loader, and plays the fault in BURRO_TEST_FAULT:
//
//   broken-pocl       PoCL cannot list its devices
//   no-memory         no buffer can be made
//   failed-compile    no program can be built
//   endless-compile   building a program never ends
//   refused-binary    no cached program is accepted
//   lost-device       launches fail after the first few
//   idle-products     the kernels named "product" compute nothing
//   idle-product      the same, but only those of the first such program
//   slow              launches dawdle while the file named in BURRO_TEST_BRAKE exists
#include <CL/cl.h>
#include <dlfcn.h>

#include <array>
#include <chrono>
#include <cstdlib>
#include <filesystem>
#include <string_view>
#include <thread>

#define REAL(function) reinterpret_cast<decltype(&(function))>(dlsym(RTLD_NEXT, #function))

namespace {

bool plays(std::string_view fault) {
  const char* chosen = std::getenv("BURRO_TEST_FAULT");
  return chosen != nullptr && fault == chosen;
}

std::nullptr_t fail(cl_int* destination, cl_int status) {
  if (destination != nullptr) *destination = status;
  return nullptr;
}

bool is_idle(cl_kernel kernel) {
  if (!plays("idle-product") && !plays("idle-products")) return false;
  std::array<char, 256> name{};
  clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, name.size(), name.data(), nullptr);
  if (std::string_view{name.data()} != "product") return false;
  cl_program program = nullptr;
  clGetKernelInfo(kernel, CL_KERNEL_PROGRAM, sizeof(cl_program), &program, nullptr);
  static cl_program first = program;
  return program == first || plays("idle-products");
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the header's names vary with its version

cl_int clGetDeviceIDs(cl_platform_id platform, cl_device_type type, cl_uint room, cl_device_id* devices,
                      cl_uint* count) {
  std::array<char, 256> name{};
  clGetPlatformInfo(platform, CL_PLATFORM_NAME, name.size(), name.data(), nullptr);
  if (plays("broken-pocl") && std::string_view{name.data()}.starts_with("Portable")) return CL_OUT_OF_HOST_MEMORY;
  return REAL(clGetDeviceIDs)(platform, type, room, devices, count);
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void* contents, cl_int* status) {
  if (plays("no-memory")) return fail(status, CL_MEM_OBJECT_ALLOCATION_FAILURE);
  return REAL(clCreateBuffer)(context, flags, size, contents, status);
}

cl_int clBuildProgram(cl_program program, cl_uint count, const cl_device_id* devices, const char* options,
                      void(CL_CALLBACK* notify)(cl_program, void*), void* data) {
  while (plays("endless-compile")) std::this_thread::sleep_for(std::chrono::seconds{1});
  if (plays("failed-compile")) return CL_BUILD_PROGRAM_FAILURE;
  return REAL(clBuildProgram)(program, count, devices, options, notify, data);
}

cl_program clCreateProgramWithBinary(cl_context context, cl_uint count, const cl_device_id* devices,
                                     const size_t* lengths, const unsigned char** binaries, cl_int* statuses,
                                     cl_int* status) {
  if (plays("refused-binary")) return fail(status, CL_INVALID_BINARY);
  return REAL(clCreateProgramWithBinary)(context, count, devices, lengths, binaries, statuses, status);
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t* offset,
                              const size_t* items, const size_t* group, cl_uint wait_count, const cl_event* waits,
                              cl_event* event) {
  constexpr int kGoodLaunches = 200;  // more than can be queued at once, so some work is finished by then
  static int launches = 0;
  if (plays("lost-device") && ++launches > kGoodLaunches) return CL_OUT_OF_RESOURCES;
  if (is_idle(kernel)) return clEnqueueMarkerWithWaitList(queue, wait_count, waits, event);
  if (const char* brake = std::getenv("BURRO_TEST_BRAKE");
      plays("slow") && brake != nullptr && std::filesystem::exists(brake)) {
    std::this_thread::sleep_for(std::chrono::milliseconds{10});
  }
  return REAL(clEnqueueNDRangeKernel)(queue, kernel, dimensions, offset, items, group, wait_count, waits, event);
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
