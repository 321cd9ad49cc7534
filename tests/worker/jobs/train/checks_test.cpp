// The checks of training, on a twin that has faults planted in it.
#include <gtest/gtest.h>

#include <nlohmann/json.hpp>

#include "kernels/nn/twin/lane_kernels.h"
#include "support/errors.h"
#include "tests/harness/fallbacks.h"
#include "tests/harness/matchers.h"
#include "tests/harness/training_run.h"
#include "tests/harness/training_units.h"
#include "worker/jobs/train/loop/checked_job.h"
#include "worker/jobs/train/loop/kernel_trials.h"

namespace burro::test {
namespace {

// Calls `spoil` in place of each launch of one kernel, with the launch itself.
class SpoiltEngine final : public nn::Engine {
 public:
  using Spoil = std::function<void(nn::Engine&, const nn::Op&, const std::function<void()>& launch)>;

  SpoiltEngine(std::string_view kernel, Spoil spoil) : kernel_{kernel}, spoil_{std::move(spoil)} {}

  nn::BufferId allocate(std::uint64_t bytes, std::string_view purpose) override {
    return twin_->allocate(bytes, purpose);
  }
  nn::Launcher prepare(const nn::Op& op) override {
    nn::Launcher sound = twin_->prepare(op);
    if (op.kernel != kernel_) return sound;
    return {.run = [=, this](nn::uint /*first*/, nn::uint /*end*/) { spoil_(*twin_, op, [&] { sound.run_whole(); }); }};
  }
  void write(nn::BufferId buffer, std::uint64_t offset, std::span<const std::byte> bytes) override {
    twin_->write(buffer, offset, bytes);
  }
  void read(nn::BufferId buffer, std::uint64_t offset, std::span<std::byte> bytes) override {
    twin_->read(buffer, offset, bytes);
  }
  nn::PendingStatus fetch_status() override { return twin_->fetch_status(); }

 private:
  std::string_view kernel_;
  Spoil spoil_;
  std::unique_ptr<nn::Engine> twin_ = nn::make_twin_engine();
};

TEST(KernelTrials, CatchEachKernelThatDoesNothing) {
  for (const nn::LaneKernel& kernel : nn::lane_kernels()) {
    if (kernel.name.starts_with("reduce_")) continue;  // these are part of a product, and tested with that
    for (const nn::ElementType type : {nn::ElementType::kF32, nn::ElementType::kBF16}) {
      const auto has = [&](std::initializer_list<std::string_view> names) {
        return std::ranges::count(names, kernel.name) != 0;
      };
      const bool takes_only_halves = kernel.arguments == "ByteAttention" || has({"narrow", "widen"});
      const bool takes_halves = kernel.takes_halves && !has({"measure_weights", "round_weights"});
      if (type == nn::ElementType::kBF16 ? !takes_halves : takes_only_halves) continue;
      train::Plan plan;
      plan.passes[train::kTraining].ops.push_back(
          {.kernel = kernel.name, .arguments = nn::SplitKReduce{}, .inputs = {{.type = type}}, .lanes = 1});
      SpoiltEngine engine{kernel.name, [](auto&&...) {}};
      engine.allocate(1 << 12, "the status");
      EXPECT_THAT(
          [&] { train::test_kernels_of(plan.passes, /*fuses=*/true, engine, "the card"); },
          fails_with<WrongAnswerError>("the card gave a wrong answer in the kernel " + std::string{kernel.name}));
    }
  }
}

TEST(KernelTrials, FallBackToPlainOpsIfOnlyAFusedOneIsWrong) {
  allow_fallbacks();
  TrainUnit unit = made_up_unit({1, 4, 4}, "2c3-bn-relu-2c1-3n", 4);
  unit.arithmetic = nn::Arithmetic::kInt8;
  const train::TrainingSetup setup{unit};
  const auto ways_tried = [&](std::string_view spoilt_kernel) {
    std::vector<bool> ways;
    train::with_fallbacks({}, [&](const Target& /*target*/, bool fuses) {
      ways.push_back(fuses);
      SpoiltEngine engine{spoilt_kernel, [](nn::Engine& /*twin*/, const nn::Op& op, const auto& launch) {
                            if (op.fusions.empty()) launch();
                          }};
      engine.allocate(1 << 12, "the status");
      train::test_kernels_of(setup.plan(/*streams=*/false, {.fuses = fuses}).passes, fuses, engine, "the card");
    });
    return ways;
  };
  EXPECT_THAT(ways_tried("cross_entropy"), testing::ElementsAre(true));
  EXPECT_THAT(ways_tried("normalize_batch"), testing::ElementsAre(true, false));
}

class CheckedTraining : public testing::Test {
 protected:
  static TrainUnit unit_with_rate(float rate) {
    TrainUnit unit = made_up_unit({1, 4, 4}, "2c3-bn-relu-3n", 40);
    add_test_set(unit, 9);
    unit.batch = 8;
    unit.epochs = 4;
    unit.shuffle = true;
    unit.optimizer.rate = rate;
    return unit;
  }

  // After update number `spoilt`, from 1, the first weight has this value.
  std::string answer_of(const TrainUnit& unit, bool double_check, int spoilt = 0, float value = 0) {
    const train::TrainingSetup setup{unit};
    const auto spoil = [&, updates = 0](nn::Engine& engine, const nn::Op& op, const auto& launch) mutable {
      launch();
      if (++updates == spoilt) engine.write(op.outputs.back().buffer, 0, std::as_bytes(std::span{&value, 1}));
    };
    const Target target{.double_check = double_check};
    train::CheckedJob job{setup,
                          std::make_unique<train::TrainingJob>(setup, setup.plan(false),
                                                               std::make_unique<SpoiltEngine>("update", spoil), target),
                          target};
    for (double done = 0; !job.is_finished(); done = job.progress().done) {
      job.advance({});
      EXPECT_GE(job.progress().done, done);
    }
    return job.answer().dump();
  }
};

TEST_F(CheckedTraining, GivesThePlainAnswerEvenIfItDiverges) {
  for (const float rate : {0.01F, 1e30F}) {
    const TrainingResult plain = train_on(unit_with_rate(rate));
    EXPECT_EQ(plain.diverged_step != 0, rate > 1);
    for (const bool double_check : {false, true})
      EXPECT_EQ(answer_of(unit_with_rate(rate), double_check), plain.answer);
  }
}

TEST_F(CheckedTraining, CatchesOneWrongWeightAtAnyStepWhenAllIsDoneTwice) {
  for (int update = 1; update <= 40; ++update) {
    EXPECT_THROW(answer_of(unit_with_rate(0.01F), true, update, 0.123F), WrongAnswerError) << update;
  }
}

TEST_F(CheckedTraining, CatchesADeviceThatGoesWrongInTheLastTest) {
  TrainUnit unit = unit_with_rate(0.01F);
  add_test_set(unit, 400);
  const train::TrainingSetup setup{unit};
  const auto spoil = [launches = 0.0F](nn::Engine& engine, const nn::Op& op, const auto& launch) mutable {
    if (++launches > 200) engine.write(op.inputs.front().buffer, 0, std::as_bytes(std::span{&launches, 1}));  // of 220
    launch();
  };
  train::CheckedJob job{setup,
                        std::make_unique<train::TrainingJob>(
                            setup, setup.plan(false), std::make_unique<SpoiltEngine>("cross_entropy", spoil), Target{}),
                        {}};
  EXPECT_THROW(while (!job.is_finished()) job.advance({}), WrongAnswerError);
}

TEST_F(CheckedTraining, NeverTakesAFaultForDivergence) {
  EXPECT_THROW(answer_of(unit_with_rate(0.01F), false, 7, std::numeric_limits<float>::infinity()), WrongAnswerError);
}

}  // namespace
}  // namespace burro::test
