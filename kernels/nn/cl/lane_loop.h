// A lane kernel that has been compiled as C++, behind one signature for all of them.
#pragma once

#include <cstddef>
#include <string_view>
#include <type_traits>
#include <utility>

#include "kernels/nn/cl/arguments.h"

namespace burro::nn {

// A batch's values, which are floats or halves. On a device, each program is built for one of the two.
template <typename Byte>
struct BatchPointer {
  Byte* bytes;
  bool holds_halves;

  BatchPointer operator+(uint count) const {
    return {bytes + std::size_t{count} * (holds_halves ? 2 : 4), holds_halves};
  }
  operator BatchPointer<const std::byte>() const  // NOLINT(google-explicit-constructor): as a pointer gains const
      requires(!std::is_const_v<Byte>) {
    return {bytes, holds_halves};
  }
};
using Batch = BatchPointer<std::byte>;
using ConstBatch = BatchPointer<const std::byte>;

// An op's buffers, as a kernel gets them.
struct LaneBuffers {
  void* const* addresses;
  bool hold_halves;  // those that are batches

  template <typename Pointer>
  [[nodiscard]] Pointer at(std::size_t position) const {
    if constexpr (std::is_pointer_v<Pointer>) {
      return static_cast<Pointer>(addresses[position]);
    } else {
      return {static_cast<std::byte*>(addresses[position]), hold_halves};
    }
  }
};

#define APART
#define LARGER_NUMBER larger
#define SMALLER_NUMBER smaller
#define HOLDS_HALVES(batch) ((batch).holds_halves)
#define FLOATS_OF(batch) (reinterpret_cast<float*>((batch).bytes))

struct LaneKernel {
  std::string_view name;
  std::string_view arguments;  // the name of their struct
  std::string_view file;
  bool takes_vectors;
  std::size_t inputs;  // its pointers to const, which come before the others
  std::size_t outputs;
  bool takes_halves;
  // Does the lanes from launch.first to before launch.end.
  void (*run)(Launch launch, const void* arguments, Status* status, LaneBuffers buffers);
};

template <uint Lanes, auto Function>
struct LaneLoop;

template <uint Lanes, typename Args, typename... Pointers, void (*Function)(Launch, Args, Status*, Pointers...)>
struct LaneLoop<Lanes, Function> {
  static consteval LaneKernel described(std::string_view name, std::string_view arguments, std::string_view file,
                                        bool takes_vectors) {
    constexpr std::size_t kInputs =
        (std::size_t{std::is_const_v<std::remove_pointer_t<Pointers>> || std::is_same_v<Pointers, ConstBatch>} + ...);
    return {name,
            arguments,
            file,
            takes_vectors,
            kInputs,
            sizeof...(Pointers) - kInputs,
            (!std::is_pointer_v<Pointers> || ...),
            run};
  }

  static void run(Launch launch, const void* arguments, Status* status, LaneBuffers buffers) {
    Args args;
    __builtin_memcpy(&args, arguments, sizeof args);
    run_lanes(launch, args, status, buffers, std::index_sequence_for<Pointers...>{});
  }

  template <std::size_t... Positions>
  static void run_lanes(Launch launch, Args args, Status* status, LaneBuffers buffers,
                        std::index_sequence<Positions...> /*positions*/) {
    for (; launch.first < launch.end; launch.first += Lanes) {
      Function(launch, args, status, buffers.at<Pointers>(Positions)...);
    }
  }
};

}  // namespace burro::nn
