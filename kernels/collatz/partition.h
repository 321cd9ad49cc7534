// How `verify` divides a range into classes, and its classes into parts. docs/collatz.md has the definition.
//
// A class is a residue modulo 2^depth whose parities stay up: 3^odd >= 2^steps after each step. Classes are ranked by
// their parities, even before odd. A class's weight is the number of ways to go on staying up to step 128.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "kernels/collatz/cl/layout.h"
#include "support/big_int.h"

namespace burro::collatz {

// The depth of the classes of a range of at least 2^16 starts.
inline unsigned class_depth(const BigInt& count) { return std::min<unsigned>(kMaxClassDepth, bit_length(count) - 13); }

// Some classes of consecutive ranks.
struct Classes {
  std::uint64_t first = 0;
  std::uint64_t count = 0;

  [[nodiscard]] std::uint64_t end() const { return first + count; }
  [[nodiscard]] bool holds(std::optional<std::uint64_t> rank) const { return rank && *rank >= first && *rank < end(); }
  bool operator==(const Classes&) const = default;
};

// Element c concerns the classes with c odd steps.
using CountsByOddSteps = std::array<std::uint64_t, kMaxClassDepth + 1>;

// Element c is the share of the starts of a class with c odd steps whose parities stay up for `steps` steps in all.
std::vector<double> shares_still_up(unsigned depth, unsigned steps);

class Partition {
 public:
  // It is made at the first call for its depth.
  static const Partition& at_depth(unsigned depth);

  [[nodiscard]] unsigned depth() const { return depth_; }
  [[nodiscard]] std::uint64_t class_count() const { return classes_below(0, 0); }

  // The first class after `before` parts of `parts`.
  [[nodiscard]] std::uint64_t rank_at(const BigInt& before, const BigInt& parts) const;
  // The classes of `count` parts of `parts`, after the first `before` of them.
  [[nodiscard]] Classes classes_of(const BigInt& before, const BigInt& count, const BigInt& parts) const;
  [[nodiscard]] CountsByOddSteps counts_in(Classes classes) const;

  [[nodiscard]] std::uint64_t residue_of(std::uint64_t rank) const;
  // Nothing if the start's residue is no class.
  [[nodiscard]] std::optional<std::uint64_t> rank_of(const BigInt& start) const;

  // How many classes begin with some given parities that stay up, of which `odd` are odd.
  [[nodiscard]] std::uint64_t classes_below(unsigned steps, unsigned odd) const {
    return below_[steps * (kMaxClassDepth + 1) + odd];
  }

  // The same, with kMaxClassDepth + 1 numbers for each count of steps.
  [[nodiscard]] const std::vector<std::uint64_t>& classes_below() const { return below_; }

 private:
  explicit Partition(unsigned depth);

  template <typename Action>
  void for_each_odd_step(std::uint64_t rank, const Action& action) const;
  [[nodiscard]] CountsByOddSteps counts_before(std::uint64_t rank) const;

  unsigned depth_;
  std::vector<std::uint64_t> below_;
  std::vector<std::vector<CountsByOddSteps>> counts_below_;
};

}  // namespace burro::collatz
