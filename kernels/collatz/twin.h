// The plain C++ twin of the kernels: the goals, straight from their definitions, one step at a time.
#pragma once

#include <cstdint>
#include <optional>

#include "kernels/collatz/searcher.h"

namespace burro::collatz {

// But for `delay`, a start that is 2, 4, 5 or 8 modulo 9 lies on a smaller start's path, and does not count.
constexpr bool counts_for_descent(std::uint64_t start) {
  const std::uint64_t rest = start % 9;
  return rest != 2 && rest != 4 && rest != 5 && rest != 8;
}

// The delay, the peak or the glide of a start; nothing if its path is still going after `step_limit` steps.
std::optional<BigInt> measure(Goal goal, const BigInt& start, std::uint32_t step_limit);

// Likewise, the glide and the peak at once.
std::optional<Fall> fall_of(const BigInt& start, std::uint32_t step_limit);

// Whether `verify` lists a start for its peak.
inline bool rises_by(std::uint32_t bits, const BigInt& start, const Fall& fall) { return fall.peak >> bits >= start; }

// What a start of this value adds to its goal's total.
std::uint64_t share_of_total(Goal goal, const BigInt& value);

// Walks every start that counts. The candidates are the piece's own records.
Findings walk_interval(const SearchSpec& spec, const Piece& piece);

// For `verify`: walks every start that counts, of each class of the piece.
Findings walk_classes(const SearchSpec& spec, const Piece& piece);

// Whether `verify` lists a start at all.
bool is_listed(const SearchSpec& spec, const Listed& walked);

// The lowest start of the range of `verify` in the class of this rank.
BigInt first_start_of_class(const SearchSpec& spec, std::uint64_t rank);

}  // namespace burro::collatz
