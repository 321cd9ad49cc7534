// The search kernels, compiled as C++ for the CPU engine. A work-group is one work-item, so its barriers do nothing,
// and each thread has a queue and an outbox of its own, so it needs no atomics.
#pragma once

#include <array>
#include <string_view>

#include "kernels/collatz/cl/layout.h"

namespace burro::collatz {

// The work-items from `first` to before `end`, of a launch of `count`.
struct Items {
  u32 first;
  u32 end;
  u32 count;
};

// The parts of a Tuning that are compiled in.
struct SiftShape {
  unsigned round;
  unsigned blocks_per_item;
  unsigned first_jumps;
  unsigned second_jumps;
  unsigned split = 0;  // at most
};
inline constexpr SiftShape kDelayShape{32, 128, 5, 12};
inline constexpr SiftShape kDescentShape{16, 8192, 6, 13, 4};

// For each argument of a kernel: its buffer, or where its value is.
using Addresses = std::array<const void*, 6>;
using CpuKernel = void (*)(Items items, const Addresses& arguments);

// Each gives a build of the sift that holds so many limbs.
struct Sifts {
  using Builds = CpuKernel (*)(unsigned limbs);

  Builds delay;
  Builds converge;
  Builds glide;
  Builds verify;
};

// Whole paths take unequal times, so vectors are of no use to them, and one build serves every instruction set.
// Null if no kernel has the name.
CpuKernel whole_path_kernel(std::string_view name, unsigned limbs);

}  // namespace burro::collatz
