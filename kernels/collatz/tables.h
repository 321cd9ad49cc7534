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
std::vector<u32> survivor_counts(unsigned depth);

// The layout of the tables of cl/descent_sieve.cl. Its lists go by the count of odd steps.
struct DescentSieve {
  // A look-ahead table gets 2^lookahead_bits bits for each residue that uses it, rounded up.
  DescentSieve(unsigned sieve_depth, unsigned lookahead_bits);

  u32 depth;
  u32 count;                 // of all residues
  std::vector<u32> cursors;  // where the residues begin
  std::vector<u32> lookahead_steps;
  std::vector<u32> lookahead_firsts{0};  // as in DescentParams

  [[nodiscard]] u32 all_words() const { return lookahead_firsts.back(); }
  // No start that the tables strike out takes more to fall.
  [[nodiscard]] u32 steps_in_all() const;
  [[nodiscard]] std::vector<LookaheadPart> lookahead_parts(u32 most_words) const;
};

}  // namespace burro::collatz
