// Devices differ in what they make of subnormals, so none may ever arise.
#include <gtest/gtest.h>

#include <cfenv>
#include <cmath>
#ifdef __x86_64__
#include <xmmintrin.h>
#endif

#include "tests/harness/property.h"
#include "tests/harness/training_run.h"
#include "tests/harness/training_units.h"
#include "workunits/train/limits.h"

namespace burro::test {
namespace {

// FE_UNDERFLOW misses a subnormal that is exact, but x86 also flags the use of one.
bool take_subnormal_flags() {
  bool was_raised = std::fetestexcept(FE_UNDERFLOW) != 0;
#ifdef __x86_64__
  was_raised |= (_MM_GET_EXCEPTION_STATE() & _MM_EXCEPT_DENORM) != 0;
  _MM_SET_EXCEPTION_STATE(0);
#endif
  std::feclearexcept(FE_UNDERFLOW);
  return was_raised;
}

template <typename Choice>
Choice one_of(std::initializer_list<Choice> choices) {
  return choices.begin()[pick(0, choices.size() - 1)];
}

// To around the floor, to around its root, or so far up that reciprocals get near it.
void rescale(std::vector<float>& values) {
  const int exponent = one_of({0, 0, 0, -70, -40, -38, -35, -20, -13, 6, 20, 40});
  const bool are_alike = pick(0, 4) == 0;  // differences are then far smaller than the values
  for (float& value : values) value = std::ldexp(are_alike ? 1 + value * 0x1p-22F : value, exponent);
}

nn::Optimizer extreme_optimizer() {
  const nn::OptimizerType& type = nn::optimizer_types().at(pick(0, nn::optimizer_types().size() - 1));
  const bool has_momentum = type.name != "adagrad" && type.name != "adadelta";
  const float momentum = has_momentum ? one_of({0.0F, 1e-6F, 0.9F, kLargestBelowOne}) : 0;
  return {.type = &type,
          .rate = one_of({kLeastSetting, 1e-6F, 0.1F}),
          .momentum = momentum,
          .square_decay = one_of({0.0F, 1e-6F, 0.9F, kLargestBelowOne}),
          .epsilon = one_of({1e-18F, 1e-8F, 1.0F}),
          .weight_decay = one_of({0.0F, kLeastSetting, 0.1F}),
          .nesterov = type.takes_nesterov && momentum != 0 && pick(0, 1) == 0,
          .clip = one_of({0.0F, kLeastSetting, 1.0F}),
          .muon_momentum = one_of({0.0F, 1e-6F, kLargestBelowOne})};
}

TrainUnit extreme_unit() {
  std::string netdef = "2c2z";
  for (unsigned layers = pick_small(0, 3); layers > 0; --layers) {
    netdef += one_of({"-bn",
                      "-relu",
                      "-lrelu{slope=1e-12}",
                      "-prelu",
                      "-elu",
                      "-sigmoid",
                      "-tanh",
                      "-scaledtanh",
                      "-drop0.3",
                      "-noise{sigma=1e-12}",
                      "-2c2z-ap2{stride=1}",
                      "-2c2z-mp2{stride=1}",
                      "-gelu",
                      "-silu",
                      "-ln",
                      "-gn1",
                      "-rms{eps=1e-12}",
                      "-gelu{tanh}",
                      "-attn1{rope,qknorm,eps=1e-12}",
                      "-pos",
                      "-attn1",
                      "-attn2{causal}",
                      "-mul(|gap)",
                      "-res(2c3z{groups=2})"});
  }
  TrainUnit unit = made_up_unit({2, 2, 2}, netdef, 5, nn::losses().at(pick(0, nn::losses().size() - 1))->traits.name);
  unit.loss_options = {.label_smoothing = one_of({0.0F, 1e-6F, 1.0F}),
                       .pos_weight = one_of({1e-6F, 1e6F}),
                       .delta = one_of({1e-6F, 1e6F})};
  for (std::uint64_t left = pick(0, 1) * unit.net.output().size(); left > 0; --left)
    unit.loss_options.weights.push_back(one_of({0.0F, 1e-6F, 1e6F}));
  if (!unit.loss->traits.takes_labels)
    unit.loss_options = {.pos_weight = unit.loss_options.pos_weight, .delta = unit.loss_options.delta};
  if (pick(0, 1) == 0) unit.loss_options.classes_of_a_lane = 3;
  add_test_set(unit, 2);
  unit.batch = 3;
  unit.epochs = 4;
  unit.data.standardize = pick(0, 3) == 0;
  unit.optimizer = extreme_optimizer();
  unit.schedule = {.curve = static_cast<nn::RateSchedule::Curve>(pick(0, 2)),
                   .warmup = one_of({0U, kMaxSteps}),
                   .factor = one_of({kLeastSetting, 0.1F})};
  rescale(unit.data.train.x.floats);
  if (!unit.loss->traits.takes_labels) rescale(unit.data.train.y.value().floats);
  for (auto& [name, tensor] : unit.start.tensors) rescale(tensor.values);
  return unit;
}

TEST(Subnormals, AreSeenByTheseTests) {
  volatile float small = 0x1.000002p-126F;
  take_subnormal_flags();
  small = small * 0.3F;
  EXPECT_TRUE(take_subnormal_flags());
  EXPECT_FALSE(take_subnormal_flags());
}

TEST(Subnormals, NeverAriseInARun) {
  constexpr int kCases = 1000;
  int finished = 0;
  check_property(kCases, [&] {
    const TrainUnit unit = extreme_unit();
    take_subnormal_flags();
    // Nothing that is computed after an alarm is used.
    if (train_on(unit).diverged_step != 0) return;
    EXPECT_FALSE(take_subnormal_flags()) << nn::canonical_netdef(unit.net);
    ++finished;
  });
  EXPECT_GT(finished, kCases / 2);
}

}  // namespace
}  // namespace burro::test
