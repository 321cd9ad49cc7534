// Both of Burro's own fma, against the exact value in big integers.
#include <gmock/gmock.h>

#include <random>

#include "kernels/nn/device/operations_trial.h"
#include "kernels/nn/exact_math.h"
#include "support/big_int.h"
#include "tests/harness/test_device.h"

namespace burro::test {
namespace {

// In units of 2^-149, of which every float is a whole number.
BigInt in_least_units(float value) {
  const unsigned bits = nn::bits_of(value);
  const unsigned biased = bits >> 23 & 255;
  const BigInt size = BigInt{(bits & 0x7FFFFF) | (biased != 0 ? 0x800000 : 0)} << (std::max(biased, 1U) - 1);
  return std::signbit(value) ? -size : size;
}

// A zero has the sign of the exact value, or else none.
float exact_fma(const nn::Operands& operands) {
  const BigInt exact =
      in_least_units(operands.a) * in_least_units(operands.b) + in_least_units(operands.c) * (BigInt{1} << 149);
  const BigInt size = abs(exact);
  const unsigned dropped = std::max(bit_length(size), 149U + 24) - 24;
  BigInt kept = size >> dropped;
  const BigInt twice_rest = 2 * (size - (kept << dropped));
  if (twice_rest + (kept & 1) > BigInt{1} << dropped) ++kept;
  const float rounded = std::ldexp(static_cast<float>(low_64_bits(kept)), static_cast<int>(dropped) - 2 * 149);
  return exact < 0 ? -rounded : rounded;
}

// The hard ones, and then finite ones of every size, with c often near the product, and with few bits set.
std::vector<nn::Operands> many_operands() {
  std::vector<nn::Operands> operands = nn::hard_operands();
  std::mt19937 random;
  const auto any = [&](int exponent) {
    auto bits = static_cast<unsigned>(random());
    for (unsigned thinnings = random() % 2 * 2; thinnings > 0; --thinnings) bits &= static_cast<unsigned>(random());
    return nn::from_bits((bits & 0x807FFFFF) | std::clamp(exponent, 0, 254) << 23);
  };
  for (int i = 0; i < 1 << 15; ++i) {
    const auto a = static_cast<int>(random() % 255);
    const auto b = static_cast<int>(random() % 255);
    const int spread = i % 2 == 0 ? 2 : 60;
    operands.push_back({any(a), any(b), any(a + b - 127 + static_cast<int>(random() % (2 * spread + 1)) - spread)});
  }
  return operands;
}

void expect_exact(const std::vector<nn::Operands>& operands, const std::vector<float>& results) {
  ASSERT_EQ(results.size(), operands.size());
  for (std::size_t i = 0; i < operands.size(); ++i) {
    const auto [a, b, c] = operands[i];
    ASSERT_EQ(results[i], exact_fma(operands[i])) << std::hexfloat << a << " * " << b << " + " << c;
  }
}

TEST(Fma, OfTheTwinIsExact) {
  EXPECT_EQ(nn::fma(-0x1.002002p-12F, 0x1.ffc004p-13F, 1.5F), 0x1.7ffffep+0F);
  const std::vector<nn::Operands> operands = many_operands();
  std::vector<float> results;
  for (const auto [a, b, c] : operands) results.push_back(nn::fma(a, b, c));
  expect_exact(operands, results);
  EXPECT_EQ(nn::fma(3e38F, 3e38F, -INFINITY), -INFINITY);
  EXPECT_TRUE(std::isnan(nn::fma(INFINITY, 0, 1)));
}

TEST(Fma, TheHardOperandsCatchAnUnfusedOneAndOneInDouble) {
  int unfused = 0;
  int in_double = 0;
  for (const nn::Operands& operands : nn::hard_operands()) {
    const auto [a, b, c] = operands;
    unfused += a * b + c != exact_fma(operands) ? 1 : 0;
    in_double += static_cast<float>(double{a} * b + c) != exact_fma(operands) ? 1 : 0;
    for (const float value : {a, b, c, a * b, a + c, a - c, exact_fma(operands)}) {
      ASSERT_TRUE(std::fpclassify(value) != FP_SUBNORMAL && !std::isnan(value));
    }
  }
  EXPECT_GT(unfused, 100);
  EXPECT_GT(in_double, 100);
}

TEST(FmaOnDevice, InSoftwareIsExactInVectorsOfEveryWidth) {
  const std::unique_ptr<Device> device = open_device(test_target());
  const std::vector<nn::Operands> operands = many_operands();
  for (const unsigned lanes : {1, 4, 16}) {
    expect_exact(operands, nn::fma_on_device(*device, lanes, nn::Fma::kSoftware, operands));
    std::vector<nn::Operands> padded{{3e38F, 3e38F, -INFINITY}, {INFINITY, 0, 1}, {1, -INFINITY, 1}, {1, 1, NAN}};
    padded.resize(nn::kWidestVector);
    const std::vector<float> results = nn::fma_on_device(*device, lanes, nn::Fma::kSoftware, padded);
    EXPECT_THAT(std::vector(results.begin(), results.begin() + 4),
                testing::ElementsAre(-INFINITY, testing::IsNan(), -INFINITY, testing::IsNan()));
    EXPECT_EQ(nn::test_operations(*device, lanes), nn::Fma::kDevices);
  }
}

}  // namespace
}  // namespace burro::test
