// The kernels' arithmetic, for the host: C++ gets the words of cl/dialect.cl, with one lane, and then the same source.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>

#include "kernels/nn/cl/arguments.h"
#include "kernels/nn/cl/math/exact_fma.h"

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
inline uint to_whole(float number) { return static_cast<uint>(number); }
inline uint low_half(ulong number) { return static_cast<uint>(number); }
inline ulong widened(uint number) { return number; }
inline Word high_product(Word a, uint b) { return low_half(widened(a) * b >> 32); }
static inline Real fma(Real a, Real b, Real c) { return exact_fma(a, b, c); }

#define UNROLLED
#include "kernels/nn/cl/math/exact_math.cl"
#include "kernels/nn/cl/math/random.cl"

}  // namespace burro::nn
