// fma() for C++ on a processor that lacks the instruction.
#pragma once

#include <cstdint>

namespace burro::nn {

// Some C libraries' fmaf misrounds, so this is our own. The product is exact in double. The sum is rounded to odd,
// which keeps enough of it to be rounded again, to float (Boldo and Melquiond, 2008).
static inline float exact_fma(float a, float b, float c) {
  const double product = double{a} * b;
  const double sum = product + c;
  const double share_of_c = sum - product;
  const double error = (product - (sum - share_of_c)) + (c - share_of_c);  // exact, by Knuth's two-sum; or NaN
  const bool is_inexact = error < 0 || error > 0;
  const bool is_too_large = is_inexact && (error < 0) != (sum < 0);
  const std::uint64_t odd = (__builtin_bit_cast(std::uint64_t, sum) - (is_too_large ? 1 : 0)) | (is_inexact ? 1 : 0);
  return static_cast<float>(__builtin_bit_cast(double, odd));
}

}  // namespace burro::nn
