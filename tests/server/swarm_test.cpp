#include "server/campaigns/sweep/swarm.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "server/campaigns/sweep/search_space.h"

namespace burro::server {
namespace {

using Point = Swarm::Point;

// Standard test functions, each with its least value 0. Their usual boxes are shifted, so that it is not in the middle.
struct TestFunction {
  const char* name;
  double reach;
  double (*value)(const Point& x);

  [[nodiscard]] double at(Point shares) const {
    for (double& share : shares) share = (2 * share - 0.7) * reach;
    return value(shares);
  }
};

double sum_over(const Point& x, double (*term)(double)) {
  double sum = 0;
  for (const double value : x) sum += term(value);
  return sum;
}

double sphere(const Point& x) {
  return sum_over(x, [](double value) { return value * value; });
}

double ripples(const Point& x) {
  return sum_over(x, [](double value) { return std::cos(2 * std::numbers::pi * value); }) /
         static_cast<double>(x.size());
}

double rosenbrock(const Point& x) {
  double sum = 0;
  for (std::size_t i = 1; i < x.size(); ++i)
    sum += 100 * std::pow(x[i] - x[i - 1] * x[i - 1], 2) + std::pow(1 - x[i - 1], 2);
  return sum;
}

double rastrigin(const Point& x) { return sphere(x) + 10 * static_cast<double>(x.size()) * (1 - ripples(x)); }

double ackley(const Point& x) {
  return 20 + std::numbers::e - 20 * std::exp(-0.2 * std::sqrt(sphere(x) / static_cast<double>(x.size()))) -
         std::exp(ripples(x));
}

constexpr std::size_t kDimensions = 4;
constexpr std::size_t kParticles = 12;
constexpr std::size_t kGenerations = 20;

double best_of_swarm(const TestFunction& function, std::uint64_t seed) {
  Swarm swarm{kParticles, kDimensions, seed};
  double best = Swarm::kNoScore;
  for (std::size_t generation = 0; generation < kGenerations; ++generation) {
    std::vector<double> costs;
    for (std::size_t i = 0; i < kParticles; ++i)
      best = std::min(best, costs.emplace_back(function.at(swarm.position(i))));
    swarm.move(costs);
  }
  return best;
}

double best_of_sample(const TestFunction& function, std::uint64_t seed) {
  std::mt19937_64 random{seed};
  double best = Swarm::kNoScore;
  for (std::size_t trial = 0; trial < kParticles * kGenerations; ++trial) {
    Point shares(kDimensions);
    for (double& share : shares) share = draw_share(random);
    best = std::min(best, function.at(shares));
  }
  return best;
}

TEST(Swarm, BeatsRandomSearchAtAnEqualBudget) {
  constexpr std::size_t kSeeds = 101;
  for (const TestFunction& function : {TestFunction{"sphere", 5.12, sphere},
                                       {"Rosenbrock", 2.048, rosenbrock},
                                       {"Rastrigin", 5.12, rastrigin},
                                       {"Ackley", 32.768, ackley}}) {
    std::vector<double> swarms;
    std::vector<double> samples;
    int wins = 0;
    for (std::uint64_t seed = 0; seed < kSeeds; ++seed) {
      if (swarms.emplace_back(best_of_swarm(function, seed)) < samples.emplace_back(best_of_sample(function, seed)))
        ++wins;
    }
    std::sort(swarms.begin(), swarms.end());
    std::sort(samples.begin(), samples.end());
    std::printf("%s: medians %.3g and %.3g; %d wins\n", function.name, swarms[kSeeds / 2], samples[kSeeds / 2], wins);
    EXPECT_GE(wins, 70) << function.name;  // chance gives that less than once in 10,000 times
  }
}

}  // namespace
}  // namespace burro::server
