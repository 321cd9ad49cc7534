// A portable build must start where there is no OpenCL library, so it looks each function up at its first call.
#pragma once

#include <CL/opencl.h>

#include <algorithm>

#include "support/errors.h"
#include "support/installation.h"
#include "support/system.h"

namespace burro::opencl {

inline void* find_in_opencl(const char* name) {
  return system::find_symbol(system::conventions().opencl_library, name);
}

struct FunctionName {
  char text[64]{};

  template <std::size_t Size>
  consteval FunctionName(const char (&name)[Size]) {
    std::copy_n(name, Size, text);
  }
};

template <typename Function, FunctionName Name>
struct LateBound;

template <typename Result, typename... Arguments, FunctionName Name>
struct LateBound<Result(Arguments...), Name> {
  static Result call(Arguments... arguments) {
    static auto* const function = reinterpret_cast<Result (*)(Arguments...)>(find_in_opencl(Name.text));
    if (function == nullptr)
      throw UnfitDeviceError{std::string{"the OpenCL library is older than 1.2: it lacks "} + Name.text};
    return function(arguments...);
  }
};

}  // namespace burro::opencl

// cmake/Portable.cmake writes this. It defines each function of cl.h as LateBound<its type, its name>::call.
#include "late_opencl.inc"
