// How a cheat would rank the starts that have not yet fallen: by their odd steps so far.
#pragma once

#include <numeric>
#include <vector>

#include "kernels/collatz/cl/layout.h"
#include "support/big_int.h"

namespace burro::collatz {

// By odd steps: the share of the sieve's survivors that have fewer.
inline std::vector<double> ranks_after(unsigned steps) {
  std::vector<double> shares(steps + 2);
  shares[0] = 1;
  for (unsigned k = 1; k <= steps; ++k) {
    for (unsigned c = k + 1; c-- > 0;) shares[c] = HAS_SHRUNK(k, c) ? 0 : shares[c] + shares[c - 1];
  }
  const double all = std::reduce(shares.begin(), shares.end());
  std::exclusive_scan(shares.begin(), shares.end(), shares.begin(), 0.0);
  for (double& share : shares) share /= all;
  return shares;
}

// From 0 to 1. The start modulo a prime breaks ties.
inline double rank_of(BigInt value, unsigned steps, const std::vector<double>& ranks) {
  constexpr unsigned kPrime = 1009;
  const double tie = (integer_modulus(value, kPrime) + 0.5) / kPrime;
  unsigned c = 0;
  for (; steps > 0; --steps) {
    c += bit_test(value, 0) ? 1 : 0;
    value = (bit_test(value, 0) ? 3 * value + 1 : value) / 2;
  }
  return ranks[c] + tie * (ranks[c + 1] - ranks[c]);
}

}  // namespace burro::collatz
