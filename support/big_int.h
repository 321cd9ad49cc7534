#pragma once

#include <cstdint>
#include <span>

// Once it has inlined Boost's code, GCC 12 warns of copies that cannot happen. Our own code is still checked.
#pragma GCC diagnostic push
#ifndef __clang__
#pragma GCC diagnostic ignored "-Warray-bounds"
#pragma GCC diagnostic ignored "-Wrestrict"
#pragma GCC diagnostic ignored "-Wstringop-overread"
#endif
#include <boost/multiprecision/cpp_int.hpp>
#pragma GCC diagnostic pop

namespace burro {

// Expression templates are off, so that `auto` and temporaries are safe.
using BigInt = boost::multiprecision::number<boost::multiprecision::cpp_int_backend<>, boost::multiprecision::et_off>;

// The value must not be negative in any of these three.
unsigned bit_length(const BigInt& value);
std::uint64_t low_64_bits(const BigInt& value);
// Writes value mod 2^(32 * limbs.size()), least significant limb first.
void to_limbs(const BigInt& value, std::span<std::uint32_t> limbs);

}  // namespace burro
