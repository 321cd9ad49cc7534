// The few calls of CUDA's driver API that Burro makes. The library is found at run time, so no build needs CUDA.
#pragma once

#include <fmt/core.h>

#include <array>
#include <memory>

#include "support/errors.h"
#include "support/installation.h"
#include "support/system.h"

namespace burro::cuda {

using Handle = void*;  // of a context, stream, event, module, function, graph or node; or a device's address

// CUDA_KERNEL_NODE_PARAMS_v1
struct KernelNode {
  Handle function;
  std::array<unsigned, 3> groups;
  std::array<unsigned, 3> group_size;
  unsigned local_bytes;
  void** parameters;
  void** extra;
};

enum Result : int { kSuccess = 0, kOutOfMemory = 2, kNotFound = 500, kNotReady = 600, kOutOfResources = 701 };

// A function of the driver. Each argument must have the size of its parameter.
class Function {
 public:
  explicit Function(const char* name)
      : name_{name}, address_{system::find_symbol(system::conventions().cuda_library, name)} {}

  template <typename... Arguments>
  [[nodiscard]] int result_of(Arguments... arguments) const {
    return address_ == nullptr ? kNotFound : reinterpret_cast<int (*)(Arguments...)>(address_)(arguments...);
  }

  template <typename... Arguments>
  void operator()(Arguments... arguments) const {
    check(result_of(arguments...));
  }

  // The errors from 700 on are those of a device that has failed. The others say that CUDA cannot do what was asked.
  void check(int result) const {
    constexpr int kFirstFailure = 700;
    if (result == kSuccess) return;
    const char* word = "unknown";
    static_cast<void>(Function{"cuGetErrorName"}.result_of(result, &word));
    const std::string message = fmt::format("{} failed: {} ({})", name_, word != nullptr ? word : "unknown", result);
    if (result == kOutOfMemory || result == kOutOfResources) throw ShortageError{message};
    if (result < kFirstFailure || result == kNotSupported) throw UnfitDeviceError{message};
    throw DeviceError{message};
  }

 private:
  static constexpr int kNotSupported = 801;

  const char* name_;
  void* address_;
};

struct Driver {
  Function init{"cuInit"};
  Function count_devices{"cuDeviceGetCount"};
  Function find_device{"cuDeviceGet"};
  Function find_uuid{"cuDeviceGetUuid"};
  Function create_context{"cuCtxCreate_v2"};
  Function destroy_context{"cuCtxDestroy_v2"};
  Function make_current{"cuCtxSetCurrent"};
  Function create_stream{"cuStreamCreate"};
  Function wait_for_stream{"cuStreamSynchronize"};
  Function allocate{"cuMemAlloc_v2"};
  Function free{"cuMemFree_v2"};
  Function allocate_pinned{"cuMemAllocHost_v2"};
  Function free_pinned{"cuMemFreeHost"};
  Function send{"cuMemcpyHtoDAsync_v2"};
  Function fetch{"cuMemcpyDtoHAsync_v2"};
  Function create_event{"cuEventCreate"};
  Function record_event{"cuEventRecord"};
  Function query_event{"cuEventQuery"};
  Function time_between{"cuEventElapsedTime"};
  Function destroy_event{"cuEventDestroy_v2"};
  Function load_module{"cuModuleLoadData"};
  Function find_function{"cuModuleGetFunction"};
  Function function_attribute{"cuFuncGetAttribute"};
  Function set_function_attribute{"cuFuncSetAttribute"};
  Function launch{"cuLaunchKernel"};
  Function create_graph{"cuGraphCreate"};
  Function add_kernel_node{"cuGraphAddKernelNode"};
  Function instantiate_graph{"cuGraphInstantiateWithFlags"};
  Function launch_graph{"cuGraphLaunch"};
  Function destroy_graph{"cuGraphDestroy"};
  Function destroy_executable_graph{"cuGraphExecDestroy"};
};

inline const Driver& driver() {
  static const Driver found;
  return found;
}

// A context with one stream. Its end frees the stream and the modules.
class Context : public std::enable_shared_from_this<Context> {
 public:
  explicit Context(int device) {
    constexpr unsigned kSleepsWhileWaiting = 4;
    constexpr unsigned kIndependentStream = 1;
    Handle made = nullptr;
    driver().create_context(&made, kSleepsWhileWaiting, device);
    handle_ = {made, [](Handle context) { static_cast<void>(driver().destroy_context.result_of(context)); }};
    driver().create_stream(&stream_, kIndependentStream);
  }

  // Each thread must be told its context, so every call goes through here.
  [[nodiscard]] const Driver& api() const {
    static_cast<void>(driver().make_current.result_of(handle_.get()));
    return driver();
  }

  [[nodiscard]] Handle stream() const { return stream_; }

  // The object keeps the context alive. A failure to free it means a lost device, which other calls report.
  std::shared_ptr<void> owning(Handle object, const Function& destroy, bool waits) {
    return {object, [self = shared_from_this(), &destroy, waits](Handle done) {
              const Driver& api = self->api();
              if (waits) static_cast<void>(api.wait_for_stream.result_of(self->stream_));
              static_cast<void>(destroy.result_of(done));
            }};
  }

 private:
  std::shared_ptr<void> handle_;
  Handle stream_ = nullptr;
};

}  // namespace burro::cuda
