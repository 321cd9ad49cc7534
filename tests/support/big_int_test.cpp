#include "support/big_int.h"

#include <gtest/gtest.h>

#include <vector>

namespace burro {
namespace {

TEST(BigInt, BitLengthGrowsAtEachPowerOfTwo) {
  EXPECT_EQ(bit_length(0), 0U);
  for (unsigned power = 0; power <= 600; ++power) {
    EXPECT_EQ(bit_length((BigInt{1} << power) - 1), power);
    EXPECT_EQ(bit_length(BigInt{1} << power), power + 1);
  }
}

TEST(BigInt, LowBitsIgnoreTheHighOnes) {
  EXPECT_EQ(low_64_bits(0), 0U);
  EXPECT_EQ(low_64_bits(BigInt{"0xabcfedcba9876543210"}), 0xfedcba9876543210U);
}

TEST(BigInt, LimbsArePaddedOrCutToFit) {
  using Limbs = std::vector<std::uint32_t>;
  const BigInt value{"0x30000000200000001"};
  Limbs many(5, 9);
  Limbs few(1, 9);

  to_limbs(value, many);
  to_limbs(value, few);

  EXPECT_EQ(many, (Limbs{1, 2, 3, 0, 0}));
  EXPECT_EQ(few, Limbs{1});
}

}  // namespace
}  // namespace burro
