// A lane kernel that has been compiled as C++, behind one signature for all of them.
#pragma once

#include <string_view>
#include <type_traits>
#include <utility>

#include "kernels/nn/cl/arguments.h"

namespace burro::nn {

struct LaneKernel {
  std::string_view name;
  std::string_view arguments;  // the name of their struct
  std::string_view file;
  bool takes_vectors;
  std::size_t inputs;  // its pointers to const, which come before the others
  std::size_t outputs;
  // Does the lanes from launch.first to before launch.end.
  void (*run)(Launch launch, const void* arguments, Status* status, void* const* buffers);
};

template <uint Lanes, auto Function>
struct LaneLoop;

template <uint Lanes, typename Args, typename... Pointers, void (*Function)(Launch, Args, Status*, Pointers...)>
struct LaneLoop<Lanes, Function> {
  static consteval LaneKernel described(std::string_view name, std::string_view arguments, std::string_view file,
                                        bool takes_vectors) {
    constexpr std::size_t kInputs = (std::size_t{std::is_const_v<std::remove_pointer_t<Pointers>>} + ...);
    return {name, arguments, file, takes_vectors, kInputs, sizeof...(Pointers) - kInputs, run};
  }

  static void run(Launch launch, const void* arguments, Status* status, void* const* buffers) {
    Args args;
    __builtin_memcpy(&args, arguments, sizeof args);
    run_lanes(launch, args, status, buffers, std::index_sequence_for<Pointers...>{});
  }

  template <std::size_t... Positions>
  static void run_lanes(Launch launch, Args args, Status* status, void* const* buffers,
                        std::index_sequence<Positions...> /*positions*/) {
    for (; launch.first < launch.end; launch.first += Lanes) {
      Function(launch, args, status, static_cast<Pointers>(buffers[Positions])...);
    }
  }
};

}  // namespace burro::nn
