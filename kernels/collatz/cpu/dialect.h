// What the search kernels use of OpenCL C, as C++. It defines OpenCL's keywords away, so include it last.
#pragma once

#include <climits>
#include <type_traits>
#include <utility>

#include "kernels/collatz/cpu/kernels.h"

#define kernel [[gnu::always_inline]] inline
#define global
#define local
#define restrict __restrict
#define barrier(fence)
#define UNROLLED _Pragma("GCC unroll 32")
#define UNROLL 1
#define LOCAL_JUMPS 0
#define INLINE_PTX 0
#define MAX_GROUP_SIZE 1

namespace burro::collatz {
namespace {

// A program is a class that derives from this, and holds the text of its kernels.
struct WorkItem {
  using uchar = std::uint8_t;
  using ushort = u16;
  using uint = u32;
  using ulong = u64;

  uint id;
  uint count_of_items;

  [[nodiscard]] uint get_global_id(int /*dimension*/) const { return id; }
  [[nodiscard]] uint get_group_id(int /*dimension*/) const { return id; }
  [[nodiscard]] uint get_global_size(int /*dimension*/) const { return count_of_items; }
  static uint get_local_id(int /*dimension*/) { return 0; }
  static uint get_local_size(int /*dimension*/) { return 1; }

  static uint clz(uint bits) { return __builtin_clz(bits); }
  static uint popcount(uint bits) { return __builtin_popcount(bits); }
  static ulong upsample(uint high, uint low) { return ulong{high} << 32 | low; }

  template <typename Number>
  static Number min(Number a, Number b) {
    return a < b ? a : b;
  }
  template <typename Number>
  static Number max(Number a, Number b) {
    return a > b ? a : b;
  }

  template <typename Number>
  static Number exchanged(Number* place, Number value) {
    const Number old = *place;
    *place = value;
    return old;
  }
  static uint atomic_add(uint* place, uint value) { return exchanged(place, *place + value); }
  static uint atomic_inc(uint* place) { return atomic_add(place, 1); }
  static uint atomic_min(uint* place, uint value) { return exchanged(place, min(*place, value)); }
  template <typename Number>
  static Number atomic_max(Number* place, Number value) {
    return exchanged(place, max(*place, value));
  }
};

template <typename Argument>
Argument argument_at(const void* address) {
  if constexpr (std::is_pointer_v<Argument>) {
    return static_cast<Argument>(const_cast<void*>(address));
  } else {
    return *static_cast<const Argument*>(address);
  }
}

// ItemLoop<&Program::some_kernel>::run is a CpuKernel.
template <auto Kernel>
struct ItemLoop;

template <typename Program, typename... Arguments, void (Program::*Kernel)(Arguments...)>
struct ItemLoop<Kernel> {
  static void run(Items items, const Addresses& addresses) {
    unpack(items, addresses, std::index_sequence_for<Arguments...>{});
  }

  template <std::size_t... Positions>
  static void unpack(Items items, const Addresses& addresses, std::index_sequence<Positions...> /*positions*/) {
    loop(items, argument_at<Arguments>(std::get<Positions>(addresses))...);
  }

  static void loop(Items items, Arguments... arguments) {
    for (u32 id = items.first; id < items.end; ++id) (Program{{id, items.count}}.*Kernel)(arguments...);
  }
};

}  // namespace
}  // namespace burro::collatz
