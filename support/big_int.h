#pragma once

#include <boost/multiprecision/cpp_int.hpp>
#include <cstdint>
#include <span>

namespace burro {

// Expression templates are off, so that `auto` and temporaries are safe.
using BigInt = boost::multiprecision::number<boost::multiprecision::cpp_int_backend<>, boost::multiprecision::et_off>;

// These three take a value that is not negative.
unsigned bit_length(const BigInt& value);
std::uint64_t low_64_bits(const BigInt& value);
// Writes value mod 2^(32 * limbs.size()), least significant limb first.
void to_limbs(const BigInt& value, std::span<std::uint32_t> limbs);

}  // namespace burro
