// The plain C++ twin of the kernels: the goals, straight from their definitions, one step at a time.
#pragma once

#include <cstdint>
#include <optional>

#include "kernels/collatz/searcher.h"

namespace burro::collatz {

// For `converge` and `glide`, a start that is 2, 4, 5 or 8 modulo 9 lies on a smaller start's path, and does not count.
constexpr bool counts_for_descent(std::uint64_t start) {
  const std::uint64_t rest = start % 9;
  return rest != 2 && rest != 4 && rest != 5 && rest != 8;
}

// The delay, the peak or the glide of a start; nothing if its path is still going after `step_limit` steps.
std::optional<BigInt> measure(Goal goal, const BigInt& start, std::uint32_t step_limit);

// What a start of this value adds to its goal's total.
std::uint64_t share_of_total(Goal goal, const BigInt& value);

// Walks every start that counts. The candidates are the piece's own records.
Findings search_plainly(Goal goal, const Piece& piece, std::uint32_t step_limit);

}  // namespace burro::collatz
