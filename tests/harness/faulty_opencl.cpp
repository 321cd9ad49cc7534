// Loaded with LD_PRELOAD, it stands between a program and the OpenCL loader, and plays the fault in BURRO_TEST_FAULT:
//
//   broken-pocl       PoCL cannot list its devices
//   no-memory         no buffer can be made
//   failed-compile    no program can be built
//   endless-compile   building a program never ends
//   unfused-fma       fma rounds its product
//   amd-dot           the compiler has AMD's dot product of bytes
//   wrong-amd-dot     it has one that takes the bytes as unsigned
//   intel-dot         it announces the standard one, and has it only in OpenCL C 3.0, as Intel's did from 2023 to 2025
//   sleep             after the first few launches, the steady clock jumps by 100 hours
//   refused-binary    no cached program is accepted
//   lost-device       launches fail after the first few
//   crash             after the first few launches, the call for the next writes where it may not
//   abort             or it aborts
//   idle-products     the kernels named "product" compute nothing
//   idle-product      the same, but only those of the first such program
//   slow              launches dawdle while the file named in BURRO_TEST_BRAKE exists; with BURRO_TEST_BRAKE_ON_CLOCK,
//                     so does each look that burro takes at the steady clock, which holds back the CPU engine
//   idle-kernel       the kernel named in BURRO_TEST_KERNEL computes nothing
//   overheating       in each context, all that is read after the first few launches has flipped bits
//   overheating-once  the same, but only in the first context
//   flipped-bits      all that is read has flipped bits
//   stuck-queue       after the first few launches, none is ever finished
//   stuck-call        after the first few launches, the call for the next never returns
//   passing-shortage  the first buffer of the first context, and a later launch of the second, are refused
//   small-memory      the device claims 64 MiB in buffers of 16, and gives 40
//   spilling-memory   it claims the same, and gives any amount
//   bad-bit           the same, and bit 13 of word 1000 of each buffer of 16 MiB is stuck at 1
//   tiny-buffers      it claims and allows buffers of 1 MiB
//   huge-buffers      it claims buffers of 2^32 bytes, of which 32-bit arithmetic leaves 0
//
// With any of them, no program builds whose options hold the text in BURRO_TEST_UNBUILDABLE.
#include <CL/cl.h>
#include <dlfcn.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <thread>

#define REAL(function) reinterpret_cast<decltype(&(function))>(dlsym(RTLD_NEXT, #function))

#include "kernels/collatz/cl/layout.h"

namespace {

bool plays(std::string_view fault) {
  const char* chosen = std::getenv("BURRO_TEST_FAULT");
  return chosen != nullptr && fault == chosen;
}

std::nullptr_t fail(cl_int* destination, cl_int status) {
  if (destination != nullptr) *destination = status;
  return nullptr;
}

constexpr cl_ulong kMiB = 1 << 20;
constexpr int kGoodLaunches = 200;  // more than the tests at a start take, and than can be queued at once

int contexts = 0;
int launches = 0;
int launches_in_context = 0;
std::atomic<cl_ulong> allocated = 0;
std::atomic<bool> has_slept = false;
cl_mem last_first_argument = nullptr;

bool claims_little() { return plays("small-memory") || plays("spilling-memory") || plays("bad-bit"); }

std::string name_of(cl_kernel kernel) {
  std::array<char, 256> name{};
  clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, name.size(), name.data(), nullptr);
  return name.data();
}

bool flips_bits() {
  const bool is_hot = plays("overheating") || (plays("overheating-once") && contexts == 1);
  return plays("flipped-bits") || (is_hot && launches_in_context > kGoodLaunches);
}

void stick_bit(cl_command_queue queue, cl_mem buffer) {
  constexpr size_t kPlace = 1000 * sizeof(cl_uint);
  size_t size = 0;
  clGetMemObjectInfo(buffer, CL_MEM_SIZE, sizeof size, &size, nullptr);
  if (size != 16 * kMiB) return;
  cl_uint word = 0;
  clEnqueueReadBuffer(queue, buffer, CL_TRUE, kPlace, sizeof word, &word, 0, nullptr, nullptr);
  word |= 1U << 13;
  clEnqueueWriteBuffer(queue, buffer, CL_TRUE, kPlace, sizeof word, &word, 0, nullptr, nullptr);
}

void block_for_ever(cl_command_queue queue) {
  cl_context context = nullptr;
  clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof(cl_context), &context, nullptr);
  cl_event never = clCreateUserEvent(context, nullptr);
  clEnqueueMarkerWithWaitList(queue, 1, &never, nullptr);
}

bool is_idle(cl_kernel kernel) {
  if (plays("idle-kernel")) return name_of(kernel) == std::getenv("BURRO_TEST_KERNEL");
  if ((!plays("idle-product") && !plays("idle-products")) || name_of(kernel) != "product") return false;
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

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info name, size_t room, void* value, size_t* size) {
  const cl_int status = REAL(clGetDeviceInfo)(device, name, room, value, size);
  if (plays("intel-dot") && name == CL_DEVICE_EXTENSIONS && value != nullptr) {
    std::string_view{"cl_khr_integer_dot_product "}.copy(static_cast<char*>(value), room);  // over the first few
  }
  auto* bytes = static_cast<cl_ulong*>(value);
  if (bytes != nullptr && name == CL_DEVICE_GLOBAL_MEM_SIZE && claims_little()) *bytes = 64 * kMiB;
  if (bytes != nullptr && name == CL_DEVICE_MAX_MEM_ALLOC_SIZE) {
    if (claims_little()) *bytes = 16 * kMiB;
    if (plays("tiny-buffers")) *bytes = kMiB;
    if (plays("huge-buffers")) *bytes = 4096 * kMiB;
  }
  return status;
}

cl_context clCreateContext(const cl_context_properties* properties, cl_uint count, const cl_device_id* devices,
                           void(CL_CALLBACK* notify)(const char*, const void*, size_t, void*), void* data,
                           cl_int* status) {
  ++contexts;
  launches_in_context = 0;
  return REAL(clCreateContext)(properties, count, devices, notify, data, status);
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void* contents, cl_int* status) {
  if (plays("tiny-buffers") && size > kMiB) return fail(status, CL_INVALID_BUFFER_SIZE);
  if (plays("no-memory") || (plays("passing-shortage") && contexts == 1) ||
      (plays("small-memory") && allocated + size > 40 * kMiB)) {
    return fail(status, CL_MEM_OBJECT_ALLOCATION_FAILURE);
  }
  cl_mem buffer = REAL(clCreateBuffer)(context, flags, size, contents, status);
  if (buffer != nullptr && plays("small-memory")) {
    allocated += size;
    const auto give_back = [](cl_mem /*buffer*/, void* bytes) {
      allocated -= *std::unique_ptr<size_t>{static_cast<size_t*>(bytes)};
    };
    clSetMemObjectDestructorCallback(buffer, give_back, new size_t{size});
  }
  return buffer;
}

cl_int clSetKernelArg(cl_kernel kernel, cl_uint position, size_t size, const void* value) {
  if (plays("bad-bit") && position == 0) last_first_argument = *static_cast<const cl_mem*>(value);
  return REAL(clSetKernelArg)(kernel, position, size, value);
}

// Word 2 is a search's total, or a sum or a weight of training. The other is the first start that a search reports.
cl_int clEnqueueReadBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocks, size_t offset, size_t size,
                           void* bytes, cl_uint wait_count, const cl_event* waits, cl_event* event) {
  const size_t other =
      size == sizeof(burro::collatz::Outbox) ? offsetof(burro::collatz::Outbox, hits) / sizeof(cl_uint) : 6;
  const bool flips = flips_bits() && size > other * sizeof(cl_uint);
  const cl_int status =
      REAL(clEnqueueReadBuffer)(queue, buffer, flips ? CL_TRUE : blocks, offset, size, bytes, wait_count, waits, event);
  static cl_uint flipped = 0;
  if (flips) {
    for (const size_t word : {size_t{2}, other}) static_cast<cl_uint*>(bytes)[word] ^= 1U << ++flipped % 7;
  }
  return status;
}

cl_int clBuildProgram(cl_program program, cl_uint count, const cl_device_id* devices, const char* options,
                      void(CL_CALLBACK* notify)(cl_program, void*), void* data) {
  while (plays("endless-compile")) std::this_thread::sleep_for(std::chrono::seconds{1});
  if (plays("failed-compile")) return CL_BUILD_PROGRAM_FAILURE;
  if (const char* text = std::getenv("BURRO_TEST_UNBUILDABLE");
      text != nullptr && std::string_view{options}.find(text) != std::string_view::npos) {
    return CL_BUILD_PROGRAM_FAILURE;
  }
  return REAL(clBuildProgram)(program, count, devices, options, notify, data);
}

cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char** texts, const size_t* lengths,
                                     cl_int* status) {
  const std::string dot = "#define __builtin_amdgcn_sdot4(a, b, sum, saturates) (sum + (int)dot(BYTES(a), BYTES(b)))\n";
  std::string prelude;
  if (plays("unfused-fma")) prelude = "#undef fma\n#define fma(a, b, c) ((a) * (b) + (c))\n";
  if (plays("amd-dot")) prelude = dot + "#define BYTES(word) convert_float4(as_char4(word))\n";
  if (plays("wrong-amd-dot")) prelude = dot + "#define BYTES(word) convert_float4(as_uchar4(word))\n";
  if (plays("intel-dot")) {
    prelude = R"(#define cl_khr_integer_dot_product 1
#if __OPENCL_C_VERSION__ >= 300
static int __attribute__((overloadable)) dot(char4 a, char4 b) { return a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w; }
#endif
)";
  }
  if (prelude.empty()) return REAL(clCreateProgramWithSource)(context, count, texts, lengths, status);
  std::array<const char*, 2> spoilt{prelude.c_str(), texts[0]};
  return REAL(clCreateProgramWithSource)(context, spoilt.size(), spoilt.data(), nullptr, status);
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
  const bool is_late = ++launches > kGoodLaunches;
  ++launches_in_context;
  if (plays("lost-device") && is_late) return CL_OUT_OF_RESOURCES;
  if (plays("crash") && is_late) *static_cast<int*>(mmap(nullptr, 4, PROT_NONE, MAP_PRIVATE | MAP_ANON, -1, 0)) = 1;
  if (plays("sleep") && is_late && !has_slept.exchange(true)) std::fputs("The machine has slept\n", stderr);
  if (plays("abort") && is_late) std::abort();
  if (plays("passing-shortage") && contexts == 2 && launches_in_context > kGoodLaunches) return CL_OUT_OF_RESOURCES;
  if (plays("stuck-queue") && launches == kGoodLaunches) block_for_ever(queue);
  while (plays("stuck-call") && is_late) std::this_thread::sleep_for(std::chrono::seconds{1});
  if (plays("bad-bit") && name_of(kernel) == "check_pattern") stick_bit(queue, last_first_argument);
  if (is_idle(kernel)) return clEnqueueMarkerWithWaitList(queue, wait_count, waits, event);
  if (const char* brake = std::getenv("BURRO_TEST_BRAKE");
      plays("slow") && brake != nullptr && std::filesystem::exists(brake)) {
    std::this_thread::sleep_for(std::chrono::milliseconds{10});
  }
  return REAL(clEnqueueNDRangeKernel)(queue, kernel, dimensions, offset, items, group, wait_count, waits, event);
}

extern "C" int clock_gettime(clockid_t clock, timespec* time) noexcept {
  static const auto real = REAL(clock_gettime);
  static const char* const brake =
      std::getenv("BURRO_TEST_BRAKE_ON_CLOCK") != nullptr ? std::getenv("BURRO_TEST_BRAKE") : nullptr;
  if (brake != nullptr && (clock == CLOCK_MONOTONIC || clock == CLOCK_MONOTONIC_RAW)) {
    std::array<char, 17> name{};
    prctl(PR_GET_NAME, name.data());
    if (std::string_view{name.data()}.starts_with("burro") && access(brake, F_OK) == 0) usleep(20'000);
  }
  const int status = real(clock, time);
  if (has_slept && clock == CLOCK_MONOTONIC) time->tv_sec += 360'000;
  return status;
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
