// Arithmetic 3 against fp32, whose gradients finite differences have checked.
#include <gmock/gmock.h>

#include <cmath>

#include "tests/harness/training_run.h"
#include "tests/harness/training_units.h"
#include "worker/run/target_choice.h"

namespace burro::test {
namespace {

std::map<std::string, Tensor> gradients_in(nn::Arithmetic arithmetic, TrainUnit unit) {
  unit.arithmetic = arithmetic;
  const train::TrainingSetup setup{unit};
  TrainingRun run{setup, nn::make_engine(choose_target("cpu:1"), setup.batches.columns())};
  EXPECT_EQ(run.finish().diverged_step, 0U);
  return run.gradients();
}

// Each of a dozen roundings to bytes costs about 1%.
void expect_gradients_near_those_of_floats(Shape input, const std::string& netdef, std::string_view loss) {
  SCOPED_TRACE(netdef);
  const std::map<std::string, Tensor> exact =
      gradients_in(nn::Arithmetic::kFloat32, made_up_unit(input, netdef, 6, loss));
  for (const auto& [name, narrow] : gradients_in(nn::Arithmetic::kNarrow, made_up_unit(input, netdef, 6, loss))) {
    double squares = 0;
    double errors = 0;
    for (std::size_t i = 0; const float value : exact.at(name).values) {
      squares += std::pow(value, 2);
      errors += std::pow(narrow.values.at(i++) - value, 2);
    }
    EXPECT_THAT(std::sqrt(errors / squares), testing::AllOf(testing::Gt(0), testing::Lt(0.1))) << name;
  }
}

TEST(NarrowArithmetic, GivesNearlyTheGradientsOfFloatsInConvolutionalNets) {
  expect_gradients_near_those_of_floats({3, 8, 8},
                                        "8c3z{nobias}-bn-silu-res(8c3z{groups=8}-tanh)-cat(|ap2-8c1-up2)-2c1", "l2");
  expect_gradients_near_those_of_floats({3, 8, 8}, "8c3z{nobias}-gn2-gelu-mul(|gap-8n-sigmoid)-16n-elu-4n",
                                        "cross_entropy");
}

TEST(NarrowArithmetic, GivesNearlyTheGradientsOfFloatsInAttentionOfAnyLength) {
  for (const unsigned positions : {5, 64, 70, 1024}) {
    SCOPED_TRACE(positions);
    expect_gradients_near_those_of_floats({1, 1, positions}, "embed32-pos-res(ln-attn2)-ln-70c1", kByPosition);
    expect_gradients_near_those_of_floats(
        {1, 1, positions}, "embed48-res(rms-attn2{causal,rope,kv=1,qknorm,nobias})-rms-256c1{tied}", kByPosition);
  }
}

TEST(NarrowArithmetic, GivesOneResultHoweverItsAttentionIsCutIntoHops) {
  TrainUnit unit = made_up_unit({1, 1, 150}, "embed130-attn1{causal}-attn1-3c1", 1, kByPosition);
  unit.arithmetic = nn::Arithmetic::kNarrow;
  const train::TrainingSetup setup{unit};
  const auto answer = [&](bool has_short_loops) {
    train::Plan plan = setup.plan(/*streams=*/false, {.has_short_loops = has_short_loops});
    EXPECT_EQ(std::ranges::count(plan.passes[train::kTraining].ops, "attend_in_bytes", &nn::Op::kernel),
              has_short_loops ? 6 : 2);
    return TrainingRun{setup, std::move(plan), nn::make_twin_engine()}.finish().answer;
  };
  EXPECT_EQ(answer(true), answer(false));
}

}  // namespace
}  // namespace burro::test
