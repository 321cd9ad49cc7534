// The proof of work of the goal `verify`: a host that skips work lists too few long glides. docs/verify.md derives the
// rule.
#pragma once

#include <array>
#include <cstdint>

namespace burro::server {

// Long glides come in clusters whose paths merge. This bounds the mean size of the cluster that a find is in, which is
// also the variance of a count over its mean.
inline constexpr int kClusterSize = 6;

// The long glides of one result.
struct Finds {
  double expected = 0;
  std::int64_t found = 0;
};

// A host's or a user's running evidence, as a logarithm of odds, that it misses a half, a tenth and a hundredth of its
// finds. It begins as zeros, and never falls below them, so no honest past pays for later cheating.
using Deficit = std::array<double, 3>;

// Each result must be counted once only.
Deficit next_deficit(Deficit deficit, const Finds& finds);

// Honest work has its host or its user refuted less than once in a million results.
bool refutes(const Deficit& deficit);

}  // namespace burro::server
