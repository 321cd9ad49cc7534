// The tables that the host builds for the kernels. layout.h has their formats.
#pragma once

#include <vector>

#include "kernels/collatz/cl/layout.h"

namespace burro::collatz {

constexpr u64 power_of_three(unsigned exponent) {
  u64 power = 1;
  for (unsigned i = 0; i < exponent; ++i) power *= 3;
  return power;
}

constexpr int height_of(unsigned steps, unsigned odd_steps) {
  return static_cast<int>(odd_steps) * kOddRise - static_cast<int>(steps) * kStepFall;
}

inline constexpr unsigned kMaxDelayDepth = 24;  // beyond it, a class's weight could outgrow its 16 bits

// The residue `offset` after `depth` steps, as a class of its own.
Residue walk_residue(u32 offset, unsigned depth);

// With the dips after it.
std::vector<u32> jump_table();

// The delay of every value below kSmallValues.
std::vector<u16> small_delays();

// One residue for each class of residues modulo 2^depth whose paths have merged after `depth` steps.
// Sorted by odd steps, most first, then by value: neighbours take equally long, and read neighbouring table entries.
std::vector<Residue> merged_classes(unsigned depth);

// Element c: how many residues modulo 2^depth keep a height of zero or more for `depth` steps, c of them odd.
std::vector<u64> survivor_counts(unsigned depth);

}  // namespace burro::collatz
