// The kernels' arithmetic, for the host: C++ gets the words of cl/dialect.cl, with one lane, and then the same source.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>

#include "kernels/nn/cl/arguments.h"

namespace burro::nn {

using Real = float;
using Word = uint;
using uchar = std::uint8_t;
using ulong = std::uint64_t;

inline Real splat(float value) { return value; }
inline Word splat_word(uint value) { return value; }
inline Word bits_of(Real value) { return std::bit_cast<Word>(value); }
inline Real from_bits(Word bits) { return std::bit_cast<Real>(bits); }
inline Real to_real(Word number) { return static_cast<Real>(number); }
inline int to_int(uint number) { return static_cast<int>(number); }
inline uint low_half(ulong number) { return static_cast<uint>(number); }
inline ulong widened(uint number) { return number; }
inline Word high_product(Word a, uint b) { return low_half(widened(a) * b >> 32); }

// Some C libraries' fmaf misrounds, so this is our own. The product is exact in double. The sum is rounded to odd,
// which keeps enough of it to be rounded again, to float (Boldo and Melquiond, 2008).
inline Real fma(Real a, Real b, Real c) {
  const double product = double{a} * b;
  const double sum = product + c;
  const double share_of_c = sum - product;
  const double error = (product - (sum - share_of_c)) + (c - share_of_c);  // exact, by Knuth's two-sum; or NaN
  const bool is_inexact = error < 0 || error > 0;
  const bool is_too_large = is_inexact && (error < 0) != (sum < 0);
  const ulong odd = (std::bit_cast<ulong>(sum) - (is_too_large ? 1 : 0)) | (is_inexact ? 1 : 0);
  return static_cast<Real>(std::bit_cast<double>(odd));
}

#define UNROLLED
#include "kernels/nn/cl/exact_math.cl"
#include "kernels/nn/cl/random.cl"

}  // namespace burro::nn
