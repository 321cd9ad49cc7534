#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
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
inline unsigned bit_length(const BigInt& value) { return value.is_zero() ? 0 : static_cast<unsigned>(msb(value)) + 1; }

// Writes value mod 2^(32 * limbs.size()), least significant limb first.
inline void to_limbs(const BigInt& value, std::span<std::uint32_t> limbs) {
  static_assert(std::endian::native == std::endian::little, "limbs are copied as bytes");
  const auto bytes = std::as_bytes(std::span{value.backend().limbs(), value.backend().size()});
  std::fill(limbs.begin(), limbs.end(), 0);
  std::memcpy(limbs.data(), bytes.data(), std::min(bytes.size(), limbs.size_bytes()));
}

inline std::uint64_t low_64_bits(const BigInt& value) {
  std::array<std::uint32_t, 2> limbs{};
  to_limbs(value, limbs);
  return std::bit_cast<std::uint64_t>(limbs);
}

}  // namespace burro
