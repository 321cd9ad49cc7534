#include "tools/reference/gradient_check.h"

#include <gmock/gmock.h>

#include "tests/harness/training_units.h"
#include "worker/jobs/train/loop/kernel_trials.h"

namespace burro::test {
namespace {

Json errors_of(TrainUnit unit, nn::Arithmetic arithmetic = nn::Arithmetic::kFloat32) {
  unit.arithmetic = arithmetic;
  return reference::check_gradients(train::TrainingSetup{std::move(unit)}, Target{}).json();
}

// A layer's own gradient may be nearly 0, as that of a single weight before a batch norm is.
void expect_errors_below(const Json& errors, double bound, double of_one_gradient = 0) {
  EXPECT_LT(errors.at("first_batch").at("gradient_error"), bound) << errors;
  for (const Json& layer : errors.at("errors")) {
    EXPECT_TRUE(layer.at("output_error").is_null() || layer.at("output_error") < bound) << layer;
    EXPECT_TRUE(layer.at("gradient_error").is_null() || layer.at("gradient_error") < std::max(bound, of_one_gradient))
        << layer;
  }
  EXPECT_TRUE(errors.at("errors").back().at("output_error").is_number());
}

TEST(GradientCheck, FindsOnlyRoundingInFloatsWithEveryLayerAndLoss) {
  for (const TrainUnit& unit : train::rarer_units()) {
    SCOPED_TRACE(nn::canonical_netdef(unit.net));
    expect_errors_below(errors_of(unit), 2e-4, 0.01);
  }
  for (const char* loss : {"l1", "l2", "ms_ssim", "mix"})
    expect_errors_below(errors_of(made_up_unit({2, 6, 7}, "flip-rp5x6-noise-2c3z-sigmoid", 5, loss)), 2e-4);
}

TEST(GradientCheck, TakesTheShuffledBatchWithItsWeightedAndIgnoredLabels) {
  TrainUnit unit = made_up_unit({1, 1, 9}, "embed8{tokens=5}-drop-res(rms-attn2{causal})-5c1{tied}", 7, kByPosition);
  unit.batch = 3;
  unit.shuffle = true;
  unit.loss_options = {.label_smoothing = 0.1F, .weights = {1, 2, 3, 4, 5}, .ignored = -100};
  for (std::size_t i = 0; i < 63; i += 4) unit.data.train.y->floats[i] = -100;
  expect_errors_below(errors_of(unit), 1e-5);
  unit = made_up_unit({9}, "8n-bn-tanh-4n", 20);
  unit.batch = 6;
  unit.shuffle = true;
  unit.frozen = {"bn1"};
  expect_errors_below(errors_of(unit), 1e-5);
}

// Rounding to one of 255 steps errs by 2^-8 / sqrt(3) of the largest operand.
TEST(GradientCheck, ShowsWhereBytesBeginToRound) {
  const TrainUnit unit = made_up_unit({3, 4, 4}, "32c1-tanh-res(ln-attn2)-32c3z-tanh-4n", 9);
  const Json bytes = errors_of(unit, nn::Arithmetic::kInt8);
  EXPECT_LT(bytes.at("errors").at(0).at("output_error"), 1e-6);
  for (const Json& errors : {bytes, errors_of(unit, nn::Arithmetic::kNarrow)}) {
    expect_errors_below(errors, 0.1);
    EXPECT_GT(errors.at("errors").at(3).at("output_error"), 1e-3);
    EXPECT_GT(errors.at("first_batch").at("gradient_error"), 1e-3);
  }
}

// The reference takes each of these samples on its own.
TEST(GradientCheck, AgreesOnLongSignals) {
  expect_errors_below(errors_of(made_up_unit({5, 1, 1 << 14}, "drop-5c1-fftconv1000-tanh-1c1", 3, "l2")), 1e-5);
}

}  // namespace
}  // namespace burro::test
