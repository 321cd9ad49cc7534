#include <gmock/gmock.h>

#include <cmath>

#include "tests/harness/training_run.h"
#include "tests/harness/training_units.h"
#include "tests/pytorch/optimizer_weights.h"

namespace burro::test {
namespace {

TEST(Optimizers, AgreeWithPyTorch) {
  TrainUnit unit = made_up_unit(pytorch::kSampleShape, pytorch::kNetdef, pytorch::kSamples);
  unit.data.train.x.floats = pytorch::inputs();
  unit.data.train.y.value().floats = pytorch::labels();
  unit.start = pytorch::starting_model();
  unit.batch = pytorch::kBatch;
  unit.steps = pytorch::kSteps;
  for (const pytorch::Case& expected : pytorch::kCases) {
    unit.optimizer = optimizer_from(expected.optimizer);
    unit.schedule = schedule_from(expected.schedule);
    EXPECT_THAT(pytorch::flattened(train_on(unit).model),
                testing::Pointwise(testing::DoubleNear(1e-5), expected.values))
        << expected.optimizer << " " << expected.schedule;
  }
}

// Were the squares of such gradients floored like other values, each step would be gradient / epsilon.
TEST(Optimizers, ASmallSteadyGradientGivesAdamNoHugeStep) {
  constexpr unsigned kSteps = 50;
  TrainUnit unit = made_up_unit({1}, "1n{nobias}", 1, "l1");
  unit.start.tensors.at("dense1.weight").values = {0};
  unit.data.train.y.value().floats = {1};
  unit.epochs = kSteps;
  for (const std::string epsilon : {"1e-8", "1e-18"}) {
    unit.optimizer = optimizer_from(R"({"name": "adam", "rate": 0.01, "epsilon": )" + epsilon + "}");
    for (const float gradient : {1e-4F, 1e-6F, 1e-8F, 1e-10F}) {
      unit.data.train.x.floats = {gradient};
      const double expected = kSteps * 0.01 * gradient / (gradient + std::stod(epsilon));
      EXPECT_NEAR(train_on(unit).model.tensors.at("dense1.weight").values.at(0), expected, 1e-4 * expected)
          << gradient << " " << epsilon;
    }
  }
}

TEST(Optimizers, LeaveFrozenLayersAlone) {
  TrainUnit unit = made_up_unit({1, 4, 4}, "2c2-bn-prelu-4n-bn-3n", 6);
  unit.frozen = {"bn1", "dense1"};
  unit.optimizer = optimizer_from(R"({"name": "adamw", "weight_decay": 0.5})");
  for (const auto& [name, tensor] : train_on(unit).model.tensors) {
    const bool is_frozen = name.starts_with("bn1") || name.starts_with("dense1");
    EXPECT_EQ(tensor.values == unit.start.tensors.at(name).values, is_frozen) << name;
  }
}

TEST(Optimizers, GiveEachGroupOfParametersItsOwnRule) {
  TrainUnit unit = made_up_unit({5}, "4n-bn-3n", 6);
  unit.optimizer = optimizer_from(R"({"name": "adamw", "weight_decay": 0.5})");
  const nn::OptimizerType& adamw = *unit.optimizer.type;
  const auto model_by = [&](nn::uint (*rule_for)(const nn::Parameter&)) {
    nn::OptimizerType type = adamw;
    type.rule_for = rule_for;
    unit.optimizer.type = &type;
    return train_on(unit).model.tensors;
  };
  const auto by_adamw = model_by(nullptr);
  const auto by_adam = model_by([](const nn::Parameter& /*parameter*/) -> nn::uint { return nn::kAdamRule; });
  const auto by_both = model_by([](const nn::Parameter& parameter) -> nn::uint {
    return parameter.shape.size() == 1 ? nn::kAdamRule : nn::kAdamWRule;
  });
  ASSERT_NE(by_adam.at("dense1.weight").values, by_adamw.at("dense1.weight").values);
  for (const auto& [name, tensor] : by_both)
    EXPECT_EQ(tensor.values, (tensor.shape.size() == 1 ? by_adam : by_adamw).at(name).values) << name;
}

// SGD at the rate 1 moves the parameters by their gradients.
TEST(Optimizers, ClipTheNormOfAllGradientsTogether) {
  TrainUnit unit = made_up_unit({90}, "60n-bn-tanh-3n", 6);
  const auto distance_moved = [&](const std::string& clip) {
    unit.optimizer = optimizer_from(R"({"rate": 1, "clip": )" + clip + "}");
    double square = 0;
    for (const auto& [name, tensor] : train_on(unit).model.tensors) {
      for (std::size_t i = 0; i < tensor.values.size() && name.find("running") == std::string::npos; ++i)
        square += std::pow(tensor.values[i] - unit.start.tensors.at(name).values[i], 2);
    }
    return std::sqrt(square);
  };
  const double norm = distance_moved("0");
  ASSERT_GT(norm, 1);
  EXPECT_NEAR(distance_moved("0.25"), 0.25, 1e-5);
  EXPECT_EQ(distance_moved("1000"), norm);
}

}  // namespace
}  // namespace burro::test
