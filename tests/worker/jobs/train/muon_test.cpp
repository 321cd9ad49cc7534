// Muon against what it is meant to do. tests/pytorch/ compares it with PyTorch's formula.
#include <gmock/gmock.h>

#include <cmath>
#include <numeric>

#include "tests/harness/training_run.h"
#include "tests/harness/training_units.h"

namespace burro::test {
namespace {

TrainUnit unit_for_muon(Shape input, std::string_view netdef, unsigned samples) {
  TrainUnit unit = made_up_unit(input, netdef, samples);
  unit.optimizer = optimizer_from(R"({"name": "muon", "rate": 0.01, "weight_decay": 0})");
  return unit;
}

// The X of a tensor's first step.
std::vector<double> direction_of(const TrainUnit& unit, const std::string& name) {
  const Tensor before = unit.start.tensors.at(name);
  const std::vector<float> after = train_on(unit).model.tensors.at(name).values;
  const double rate =
      0.01 * 0.2 * std::sqrt(static_cast<double>(std::max(before.shape[0], after.size() / before.shape[0])));
  std::vector<double> direction;
  for (std::size_t i = 0; i < after.size(); ++i) direction.push_back((before.values[i] - after[i]) / rate);
  return direction;
}

double dot_of(const std::vector<double>& a, const std::vector<double>& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

// One sample gives a gradient of rank 1, and the iteration changes only its length.
TEST(Muon, TakesOneSingularValueThroughItsPolynomial) {
  double length = 1;
  for (int i = 0; i < 5; ++i) length *= 3.4445 - 4.775 * std::pow(length, 2) + 2.0315 * std::pow(length, 4);
  for (const char* netdef : {"5n-21n-3n", "21n-5n-3n", "4100n-3n-3n"}) {  // the last has sums in two parts
    const std::vector<double> direction = direction_of(unit_for_muon({2}, netdef, 1), "dense2.weight");
    EXPECT_NEAR(std::sqrt(dot_of(direction, direction)), length, 1e-3) << netdef;
  }
}

// The products of the net itself are grouped, first or last, and so stay in fp32.
TEST(Muon, FindsNearlyTheSameDirectionInBytes) {
  TrainUnit unit = unit_for_muon({40, 3, 3}, "72c1-tanh-2*(72c1x2{groups=2}-tanh)-3n", 40);
  for (const char* name : {"conv2.weight", "conv3.weight"}) {
    unit.arithmetic = nn::Arithmetic::kFloat32;
    const std::vector<double> exact = direction_of(unit, name);
    unit.arithmetic = nn::Arithmetic::kInt8;
    const std::vector<double> rounded = direction_of(unit, name);
    EXPECT_NE(rounded, exact);
    EXPECT_GT(dot_of(exact, rounded) / std::sqrt(dot_of(exact, exact) * dot_of(rounded, rounded)), 0.9) << name;
    EXPECT_NEAR(dot_of(rounded, rounded) / dot_of(exact, exact), 1, 0.15) << name;
  }
}

TEST(Muon, LeavesAllButHiddenMatricesToAdamW) {
  TrainUnit unit = unit_for_muon({1, 4, 4}, "2c2-bn-3c2-ln-5n-4n{nobias}-3n", 6);
  unit.frozen = {"dense1"};
  const auto by_muon = train_on(unit).model.tensors;
  unit.optimizer = optimizer_from(R"({"name": "adamw", "rate": 0.01, "beta2": 0.99, "weight_decay": 0})");
  for (const auto& [name, tensor] : train_on(unit).model.tensors)
    EXPECT_EQ(tensor.values != by_muon.at(name).values, name == "conv2.weight" || name == "dense2.weight") << name;
}

TEST(Muon, NeedsNoMoreProductsForMoreMatricesOfOneShape) {
  const auto products_in = [](const char* netdef) {
    const train::TrainingSetup setup{unit_for_muon({4}, netdef, 2)};
    return std::ranges::count(setup.plan(false).passes[train::kTraining].ops, "optimizer: product", &nn::Op::label);
  };
  EXPECT_EQ(products_in("4n-6n-3n"), 15);
  EXPECT_EQ(products_in("4n-3*(6n-4n)-3n"), 15);
}

}  // namespace
}  // namespace burro::test
