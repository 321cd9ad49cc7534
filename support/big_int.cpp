#include "support/big_int.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

namespace burro {

unsigned bit_length(const BigInt& value) { return value.is_zero() ? 0 : static_cast<unsigned>(msb(value)) + 1; }

std::uint64_t low_64_bits(const BigInt& value) {
  std::array<std::uint32_t, 2> limbs{};
  to_limbs(value, limbs);
  return std::bit_cast<std::uint64_t>(limbs);
}

void to_limbs(const BigInt& value, std::span<std::uint32_t> limbs) {
  static_assert(std::endian::native == std::endian::little, "limbs are copied as bytes");
  const auto bytes = std::as_bytes(std::span{value.backend().limbs(), value.backend().size()});
  std::fill(limbs.begin(), limbs.end(), 0);
  std::memcpy(limbs.data(), bytes.data(), std::min(bytes.size(), limbs.size_bytes()));
}

}  // namespace burro
