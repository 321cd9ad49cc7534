#include "kernels/nn/exact_math.h"

#include <Random123/philox.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <functional>
#include <numbers>

#include "kernels/nn/op.h"
#include "tests/harness/property.h"

namespace burro::test {
namespace {

struct Sweep {
  float (*ours)(float);
  double (*exact)(double);
  float from;  // to `to`, which has the same sign and is larger in size
  float to;
  double least_size = 0;  // errors are relative to the exact value, or to this if it is larger
};

// In units of 2^-24, over floats that are evenly spread by their bits. A result that the floor may have made 0 is
// right.
double worst_error(const Sweep& sweep) {
  constexpr unsigned kPoints = 200'000;
  const unsigned step = (nn::bits_of(sweep.to) - nn::bits_of(sweep.from)) / kPoints | 1;
  double worst = 0;
  for (unsigned bits = nn::bits_of(sweep.from); bits <= nn::bits_of(sweep.to); bits += step) {
    const float ours = sweep.ours(nn::from_bits(bits));
    const double exact = sweep.exact(nn::from_bits(bits));
    if (ours == 0 && std::abs(exact) < 0x1.0001p-39) continue;
    const double error = std::abs(ours - exact) / std::max(std::abs(exact), sweep.least_size) * 0x1p24;
    if (!(error <= worst)) worst = std::isnan(error) ? INFINITY : error;
  }
  return worst;
}

TEST(ExactMath, ReciprocalAndRootsAreClose) {
  EXPECT_LT(worst_error({nn::reciprocal, [](double x) { return 1 / x; }, 0x1p-100F, 0x1p80F}), 1.1);
  EXPECT_LT(worst_error({nn::inverse_root, [](double x) { return 1 / std::sqrt(x); }, 0x1p-100F, 3e38F}), 2);
  EXPECT_LT(worst_error({nn::square_root, std::sqrt, 0x1p-100F, 3e38F}), 3);
  EXPECT_EQ(nn::square_root(0), 0);
  EXPECT_EQ(nn::reciprocal(3e38F), 0x1p-80F);
}

TEST(ExactMath, ExponentialAndLogarithmAreClose) {
  EXPECT_LT(worst_error({nn::exponential, std::exp, -0x1p-40F, -3e38F}), 2);
  EXPECT_LT(worst_error({nn::exponential_less_one, std::expm1, -0x1p-40F, -3e38F}), 3);
  EXPECT_LT(worst_error({nn::logarithm, std::log, 0x1p-126F, 3e38F}), 5);
  EXPECT_LT(worst_error({nn::logarithm, std::log, 0.5F, 2}), 5);
  EXPECT_EQ(nn::exponential(0), 1);
  EXPECT_EQ(nn::exponential(-INFINITY), 0);
  EXPECT_EQ(nn::logarithm(1), 0);
}

TEST(ExactMath, SigmoidAndTanhAreClose) {
  for (const float sign : {1.0F, -1.0F}) {
    const auto sigmoid = [](double x) { return 1 / (1 + std::exp(-x)); };
    EXPECT_LT(worst_error({nn::sigmoid, sigmoid, sign * 0x1p-40F, sign * 3e38F}), 5);
    EXPECT_LT(worst_error({nn::hyperbolic_tangent, std::tanh, sign * 0x1p-40F, sign * 3e38F}), 6);
  }
  EXPECT_EQ(nn::sigmoid(0), 0.5F);
  EXPECT_EQ(nn::bits_of(nn::hyperbolic_tangent(0)), 0U);
}

TEST(ExactMath, PowersOfTwoAreClose) {
  EXPECT_LT(worst_error({nn::power_of_two, std::exp2, -0x1p-40F, -3e38F}), 4);
  EXPECT_LT(worst_error({nn::power_of_two, std::exp2, 0x1p-40F, 127}), 4);
  EXPECT_EQ(nn::power_of_two(0), 1);
  EXPECT_EQ(nn::power_of_two(-INFINITY), 0);
}

TEST(ExactMath, TheNormalDistributionIsClose) {
  const auto share = [](double x) { return std::erfc(-x / std::numbers::sqrt2) / 2; };
  const auto density = [](double x) { return std::exp(-x * x / 2) / std::sqrt(2 * std::numbers::pi); };
  for (const float sign : {1.0F, -1.0F}) {
    EXPECT_LT(worst_error({nn::normal_share_below, share, sign * 0x1p-40F, sign * 3e38F, 1}), 3);
    EXPECT_LT(worst_error({nn::normal_density, density, sign * 0x1p-40F, sign * 3e38F, 1}), 3);
  }
  EXPECT_EQ(nn::normal_share_below(-7.5F), 0);
}

TEST(ExactMath, CosineIsClose) {
  const auto cosine = [](double turns) { return std::cos(2 * std::numbers::pi * turns); };
  EXPECT_LT(worst_error({nn::cosine_of_turns, cosine, 0x1p-24F, 1, 1}), 5);
}

TEST(ExactMath, TheFloorLeavesOnlyAPositiveZeroBelowIt) {
  for (const float small : {-0.0F, 0x1.fffffep-41F, -0x1.fffffep-41F, 1e-45F}) {
    EXPECT_EQ(nn::bits_of(nn::floored(small)), 0U) << small;
  }
  for (const float kept : {0x1p-40F, -0x1p-40F, INFINITY}) EXPECT_EQ(nn::floored(kept), kept);
  EXPECT_TRUE(std::isnan(nn::floored(NAN)));
}

TEST(Divisor, DividesEveryNumberBelowTwoToThe31) {
  constexpr unsigned kMost = 0x7FFFFFFF;
  check_property(3000, [] {
    const unsigned power = 1U << pick(0, 30);
    const unsigned value = pick(0, 1) == 0 ? power + pick_small(0, 1) : pick_small(power, 2 * power - 1);
    const nn::Divisor divisor = nn::divisor(value);
    const unsigned last = kMost / value * value;  // the error grows with the number, and shows first at a multiple
    for (const unsigned n : {0U, value - 1, value, last - 1, last, kMost, pick_small(0, kMost)}) {
      EXPECT_EQ(nn::high_product(2 * n, divisor.magic) >> divisor.shift, n / value) << n << " / " << value;
    }
  });
}

TEST(RandomNumbers, AreRandom123sPhilox) {
  check_property(300, [] {
    const auto word = [] { return pick_small(0, 0xFFFFFFFF); };
    const philox4x32_ctr_t counter{{word(), word(), word(), word()}};
    const philox4x32_key_t key{{word(), word()}};
    const philox4x32_ctr_t theirs = philox4x32_R(10, counter, key);
    const nn::RandomWords ours = nn::philox({key[0], key[1], counter[3]}, counter[2], counter[1], counter[0]);
    EXPECT_EQ((std::array{ours.a, ours.b, ours.c, ours.d}), (std::array{theirs[0], theirs[1], theirs[2], theirs[3]}));
  });
}

// Kolmogorov and Smirnov's statistic. A true sample passes 1.95 once in a thousand times.
double misfit(const std::function<float(nn::RandomWords)>& draw, double (*distribution)(double)) {
  constexpr unsigned kCount = 100'000;
  std::vector<float> values;
  for (unsigned i = 0; i < kCount; ++i) values.push_back(draw(nn::philox({1, 2, 3}, 4, i / 16, i % 16)));
  std::sort(values.begin(), values.end());
  double worst = 0;
  for (unsigned i = 0; i < kCount; ++i) worst = std::max(worst, std::abs(distribution(values[i]) - (i + 0.5) / kCount));
  return worst * std::sqrt(kCount);
}

TEST(RandomNumbers, HaveTheirDistributions) {
  EXPECT_LT(misfit([](nn::RandomWords words) { return nn::uniform(words.a); }, [](double x) { return x; }), 1.95);
  EXPECT_LT(misfit(nn::gaussian, [](double x) { return std::erfc(-x / std::numbers::sqrt2) / 2; }), 1.95);
}

TEST(RandomNumbers, StayFiniteAtTheEndsOfTheirRange) {
  EXPECT_EQ(nn::uniform(0), 0x1p-24F);
  EXPECT_EQ(nn::uniform(0xFFFFFFFF), 1 - 0x1p-24F);
  EXPECT_NEAR(nn::gaussian({.a = 0, .b = 0}), std::sqrt(48 * std::numbers::ln2), 1e-5);
  EXPECT_NEAR(nn::gaussian({.a = 0xFFFFFFFF, .b = 0x80000000}), -std::sqrt(0x1p-23), 1e-9);
}

}  // namespace
}  // namespace burro::test
