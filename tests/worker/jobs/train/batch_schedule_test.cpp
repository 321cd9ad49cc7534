#include "worker/jobs/train/plan/batch_schedule.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "tests/harness/property.h"
#include "tests/harness/training_units.h"

namespace burro::test {
namespace {

// A course needs only the numbers of samples.
TrainUnit any_counts() {
  TrainUnit unit{.batch = pick_small(1, 12), .epochs = pick_small(1, 4)};
  unit.data.train.x.count = pick(2, 30);
  if (pick(0, 1) == 1) unit.data.holdout.share = static_cast<float>(pick(1, 99)) / 100;
  if (pick(0, 1) == 1) unit.data.test.emplace().x.count = pick(1, 30);
  if (pick(0, 1) == 1) unit.steps = pick_small(1, 40);
  return unit;
}

std::vector<train::Pass> passes_by_plain_loops(const TrainUnit& unit) {
  const std::array counts{unit.training_samples(), unit.held_out_samples(),
                          unit.data.test ? unit.data.test->x.count : 0};
  const auto batch = static_cast<unsigned>(std::min<std::uint64_t>(unit.batch, counts[0]));
  std::vector<train::Pass> passes;
  for (unsigned epoch = 0, step = 0; step < unit.total_steps(); ++epoch) {
    for (const train::Phase set : {train::kTraining, train::kHoldout, train::kTest}) {
      for (unsigned position = 0; position < counts.at(set); position += batch) {
        if (set == train::kTraining && step == unit.total_steps()) break;
        if (set == train::kTraining) ++step;
        const unsigned live = std::min(batch, static_cast<unsigned>(counts.at(set)) - position);
        passes.push_back({set, epoch, position / batch, position, live, step});
      }
    }
    passes.push_back({.phase = train::kEpochEnd, .epoch = epoch, .step = step});
  }
  return passes;
}

std::array<unsigned, 6> fields_of(const train::Pass& pass) {
  return {pass.phase, pass.epoch, pass.batch_number, pass.position, pass.live, pass.step};
}

TEST(BatchSchedule, NumbersThePassesOfPlainLoops) {
  check_property(300, [] {
    const TrainUnit unit = any_counts();
    const auto schedule = train::schedule_of(unit);
    const train::BatchSchedule& batches = *schedule;
    const std::vector<train::Pass> passes = passes_by_plain_loops(unit);
    ASSERT_EQ(batches.passes(), passes.size());
    EXPECT_EQ(batches.epochs(), passes.back().epoch + 1);
    double samples = 0;
    for (std::size_t i = 0; i < passes.size(); ++i) {
      ASSERT_EQ(fields_of(batches.pass(i)), fields_of(passes[i])) << i;
      ASSERT_EQ(batches.samples_before(i), samples) << i;
      ASSERT_LE(passes[i].live, batches.columns());
      samples += passes[i].live;
    }
    EXPECT_EQ(batches.samples_before(passes.size()), samples);
  });
}

TEST(BatchSchedule, EpochStepsMoveTheScoresAndLeaveTheStepsAsTheyWere) {
  check_property(300, [] {
    TrainUnit unit = any_counts();
    std::vector<train::Pass> steps = passes_by_plain_loops(unit);
    std::erase_if(steps, [](const train::Pass& pass) { return pass.phase != train::kTraining; });
    unit.epoch_steps = pick_small(1, 9);
    const auto batches = train::schedule_of(unit);
    unsigned epochs = 0;
    unsigned in_epoch = 0;
    double samples = 0;
    for (std::uint64_t i = 0, done = 0; i < batches->passes(); ++i) {
      const train::Pass pass = batches->pass(i);
      ASSERT_EQ(batches->samples_before(i), samples);
      ASSERT_EQ(batches->epochs_before(i), epochs);
      ASSERT_EQ(batches->trained_before(i), in_epoch);
      samples += pass.live;
      if (pass.phase == train::kTraining) {
        ASSERT_EQ(fields_of(pass), fields_of(steps.at(done++)));
        in_epoch += pass.live;
      } else if (pass.phase == train::kEpochEnd) {
        ASSERT_EQ(batches->samples_in(epochs++, train::kTraining), std::exchange(in_epoch, 0));
        ASSERT_EQ(done, std::min<std::uint64_t>(std::uint64_t{epochs} * unit.epoch_steps, steps.size()));
      }
    }
    EXPECT_EQ(epochs, (steps.size() + unit.epoch_steps - 1) / unit.epoch_steps);
  });
}

TEST(BatchSchedule, CountsToTheLimitOfSteps) {
  TrainUnit unit{.batch = 1, .epochs = 2};
  unit.data.train.x.count = unit.data.test.emplace().x.count = kMaxSamples;
  const auto schedule = train::schedule_of(unit);
  const train::BatchSchedule& batches = *schedule;

  EXPECT_EQ(batches.passes(), 4 * kMaxSamples + 2);
  EXPECT_EQ(fields_of(batches.pass(batches.passes() - 2)),
            fields_of({train::kTest, 1, kMaxSamples - 1, kMaxSamples - 1, 1, 1U << 31}));
  EXPECT_EQ(batches.samples_before(batches.passes()), 4.0 * kMaxSamples);
}

TEST(BatchSchedule, GivesEachStepTheRateOfItsSchedule) {
  check_property(300, [] {
    TrainUnit unit = any_counts();
    unit.optimizer.rate = 0.5F;
    const nn::RateSchedule rates = unit.schedule = {.curve = static_cast<nn::RateSchedule::Curve>(pick(0, 2)),
                                                    .warmup = pick_small(0, 10),
                                                    .every = pick_small(1, 3),
                                                    .factor = 0.75F,
                                                    .final_rate = 0.125F * static_cast<float>(pick(0, 1))};
    const auto schedule = train::schedule_of(unit);
    const train::BatchSchedule& batches = *schedule;
    for (const train::Pass& pass : passes_by_plain_loops(unit)) {
      if (pass.phase != train::kTraining) continue;
      const unsigned falls = pass.epoch / rates.every;
      const double wave = (1 + std::cos(std::numbers::pi * (pass.step - 1) / batches.steps())) / 2;
      const std::array curves{0.5, 0.5 * std::pow(0.75, falls), rates.final_rate + (0.5 - rates.final_rate) * wave};
      const double warmth = pass.step < rates.warmup ? 1.0 * pass.step / rates.warmup : 1;
      const double rate = warmth * curves.at(static_cast<std::size_t>(rates.curve));
      ASSERT_NEAR(batches.info_of(pass).rate, rate, 2e-5 * rate) << pass.step;
    }
  });
}

TEST(BatchSchedule, CorrectsAdamsMomentsAtAnyStep) {
  TrainUnit unit{.optimizer = optimizer_from(R"({"name": "adam", "beta2": 0.99999})")};
  unit.data.train.x.count = 1;
  const auto schedule = train::schedule_of(unit);
  const train::BatchSchedule& batches = *schedule;
  for (const unsigned step : {1U, 2U, 77U, 100'000U, 1U << 31}) {
    const nn::PassInfo pass = batches.info_of({.step = step});
    EXPECT_NEAR(pass.first_correction * (1 - std::pow(unit.optimizer.momentum, step)), 1, 1e-6);
    EXPECT_NEAR(pass.second_correction * std::sqrt(1 - std::pow(unit.optimizer.square_decay, step)), 1, 1e-6);
  }
}

}  // namespace
}  // namespace burro::test
