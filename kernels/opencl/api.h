// The OpenCL bindings, and the one place where their errors become ours.
#pragma once

#ifdef BURRO_PORTABLE
#include "kernels/opencl/late_binding.h"
#endif

#include <CL/opencl.hpp>
#include <string>

#include "support/errors.h"

namespace burro::opencl {

// "CL_OUT_OF_RESOURCES (-5)"
std::string status_name(cl_int status);

// "clEnqueueNDRangeKernel failed: CL_OUT_OF_RESOURCES (-5)"
std::string describe(const cl::Error& error);

// Throws a DeviceError, or a ShortageError if the status says so. Its message begins with `context`.
[[noreturn]] void throw_as_ours(const cl::Error& error, const std::string& context = {});

// Every way into this folder passes through here, so no cl::Error leaves it.
template <typename Action>
auto guarded(Action action) try {
  return action();
} catch (const cl::Error& error) {
  throw_as_ours(error);
}

// Never blocks. Throws if the command failed.
bool has_finished(const cl::Event& event);

}  // namespace burro::opencl
