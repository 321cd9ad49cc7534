// What a part of a `verify` range is expected to list, known without a search.
//
// The parities of a class are given, and each later one is taken for a fair coin. That is exact for as many steps as
// the range's count has bits, and is the usual model of a path beyond them.
#pragma once

#include <cstdint>
#include <vector>

#include "support/big_int.h"

namespace burro::collatz {

class Yield {
 public:
  // `part` counts from 1. A segment is a part too.
  Yield(const BigInt& count, const BigInt& part, const BigInt& parts);
  // Of any starts that have stayed up for `depth` steps. Element c counts those with c odd steps among them.
  Yield(unsigned depth, std::vector<double> starts) : depth_{depth}, starts_{std::move(starts)} {}

  // The starts in the part's classes, without those that are 2, 4, 5 or 8 modulo 9.
  [[nodiscard]] double starts() const;
  // The starts with a glide of `min_glide` or more, which is above 512.
  [[nodiscard]] double glides(std::uint64_t min_glide) const;
  // The starts whose peak is 2^min_rise times as high or more, for 40 and up. This one is an estimate, good to a tenth.
  [[nodiscard]] double peaks(std::uint64_t min_rise) const;
  // The result's `total_excess`.
  [[nodiscard]] double excess() const;

  // The lowest thresholds that a unit may have, and at which it is expected to list no more than `most`.
  [[nodiscard]] std::uint64_t min_glide_for(double most) const;
  [[nodiscard]] std::uint64_t min_rise_for(double most) const;

 private:
  unsigned depth_;
  std::vector<double> starts_;  // by the odd steps of their class
};

}  // namespace burro::collatz
