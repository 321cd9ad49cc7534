// The measure by which the goal `verify` shares a range among its parts.
//
// A step here is n / 2 or (3n + 1) / 2. The parities of a start's first k steps depend only on its low k bits, and they
// stay up if 3^odd >= 2^steps after each. A class is a residue modulo 2^depth whose parities stay up.
#pragma once

#include "support/big_int.h"

namespace burro::collatz {

inline constexpr unsigned kHorizon = 128;

// The number of ways to go on staying up to step kHorizon, after so many steps of which so many were odd.
const BigInt& weight(unsigned steps, unsigned odd);

// The depth of the classes of a range with `count` starts, which is 2^16 or more.
inline unsigned class_depth(const BigInt& count) { return std::min(64U, bit_length(count) - 13); }

}  // namespace burro::collatz
