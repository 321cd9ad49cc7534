#include <gmock/gmock.h>

#include <cmath>

#include "support/errors.h"
#include "support/text.h"
#include "tests/harness/matchers.h"
#include "tests/harness/stored_bytes.h"
#include "tests/harness/test_device.h"
#include "tests/harness/test_engines.h"
#include "tests/harness/training_run.h"
#include "tests/harness/training_units.h"

namespace burro::test {
namespace {

using train::TrainingSetup;

// It has all four phases, short batches, and every kind of state. Its update is several work-groups long.
TrainUnit eventful_unit() {
  TrainUnit unit = made_up_unit({1, 4, 4}, "rt1-3c2-bn-relu-drop-3n", 13);
  add_test_set(unit, 6);
  unit.data.holdout.share = 0.25F;
  unit.optimizer = optimizer_from(R"({"name": "adam", "rate": 0.01})");
  unit.schedule = schedule_from(R"({"name": "step", "warmup": 4})");
  unit.batch = 4;
  unit.epochs = 2;
  unit.shuffle = true;
  return unit;
}

// A job's first burst has a fixed budget, so it ends after the first piece of an op that seems this costly.
train::Plan plan_that_halts_in(const TrainingSetup& setup, bool streams, train::Phase phase, std::size_t op) {
  train::Plan plan = setup.plan(streams);
  for (nn::Op& other : plan.passes.at(phase).ops) other.lane_work = 0;
  plan.passes.at(phase).ops.at(op).lane_work = 1U << 30;
  return plan;
}

std::string after_one_burst(TrainingRun& run, const std::string& checkpoint) {
  run.job().restore(checkpoint::state_from(checkpoint));
  run.job().advance(Seconds{0});
  run.job().settle();
  return *run.job().save();
}

// One before each pass, and one at the end. Each comes from a new job, which is stopped early in its pass's last op.
template <typename MakeEngine>
std::vector<std::string> checkpoints_of(const TrainingSetup& setup, MakeEngine engine_for_pass) {
  std::vector<std::string> checkpoints{*TrainingRun{setup}.job().save()};
  for (std::uint64_t pass = 0; pass < setup.batches.passes(); ++pass) {
    const train::Phase phase = setup.batches.pass(pass).phase;
    const std::size_t last_op = setup.plan(false).passes.at(phase).ops.size() - 1;
    TrainingRun run{setup, plan_that_halts_in(setup, pass % 3 == 0, phase, last_op), engine_for_pass(pass)};
    checkpoints.push_back(after_one_burst(run, checkpoints.back()));
    EXPECT_EQ(train::Snapshot::decode(checkpoint::state_from(checkpoints.back()), setup.batches, setup.layout)
                  .history.passes_done,
              pass + 1);
  }
  return checkpoints;
}

std::vector<std::string> checkpoints_of(const TrainingSetup& setup) {
  return checkpoints_of(setup, [](std::uint64_t) { return nn::make_twin_engine(); });
}

std::string answer_from(const TrainingSetup& setup, const std::string& checkpoint) {
  TrainingRun run{setup};
  run.job().restore(checkpoint::state_from(checkpoint));
  return run.finish().answer;
}

TEST(TrainingJob, KeepsItsBestEpochAndItsPatienceAcrossAnyStop) {
  TrainUnit unit = eventful_unit();
  unit.optimizer.rate = 0.3F;
  unit.schedule = {};
  unit.epochs = 30;
  const TrainingResult whole = train_on(unit);
  unsigned best = 0;
  unsigned last = 0;
  while (last - best < 2)
    best = whole.epochs.at(++last).at("holdout_loss") < whole.epochs[best].at("holdout_loss") ? last : best;
  ASSERT_GT(best, 0U);
  unit.epochs = best + 1;
  const std::string best_model = safetensors_digest(train_on(unit).model);

  unit.epochs = 30;
  unit.keeps_best = true;
  unit.patience = 2;
  const TrainingSetup setup{unit};
  const TrainingResult stopped = TrainingRun{setup}.finish();

  EXPECT_EQ(stopped.epochs, std::vector(whole.epochs.begin(), whole.epochs.begin() + last + 1));
  EXPECT_EQ(safetensors_digest(stopped.model), best_model);
  for (std::uint64_t pass = 1; pass <= (last + 1) * (setup.batches.passes() / unit.epochs); ++pass) {
    TrainingRun run{setup};
    run.job().stop_at(pass, train::TrainingJob::AtStop::kSettle);
    while (!run.job().has_stopped()) run.job().advance(Seconds{1});
    EXPECT_EQ(answer_from(setup, *run.job().save()), stopped.answer) << pass;
  }
}

TEST(TrainingJob, ResumesAfterAnyPass) {
  const TrainingSetup setup{eventful_unit()};
  const std::string unbroken = TrainingRun{setup}.finish().answer;
  for (const std::string& checkpoint : checkpoints_of(setup)) EXPECT_EQ(answer_from(setup, checkpoint), unbroken);
}

TEST(TrainingJob, SavesTheStartOfAPassThatIsUnderWayAndCanStillGoOn) {
  const TrainingSetup setup{eventful_unit()};
  const std::string unbroken = TrainingRun{setup}.finish().answer;
  const std::vector<std::string> checkpoints = checkpoints_of(setup);
  for (std::uint64_t pass = 0; pass < setup.batches.passes(); ++pass) {
    const train::Phase phase = setup.batches.pass(pass).phase;
    const std::vector<nn::Op> ops = setup.plan(false).passes.at(phase).ops;
    for (std::size_t op = 0; op < ops.size(); ++op) {
      if (ops[op].lanes == 0) continue;  // a product's cost is its size
      SCOPED_TRACE(testing::Message() << "pass " << pass << ", " << ops[op].label);
      TrainingRun run{setup, plan_that_halts_in(setup, false, phase, op), nn::make_twin_engine()};
      ASSERT_TRUE(after_one_burst(run, checkpoints[pass]) == checkpoints[op + 1 < ops.size() ? pass : pass + 1]);
      ASSERT_EQ(run.finish().answer, unbroken);
    }
  }
}

TEST(TrainingJobOnDevice, TakesTurnsWithTheTwinAndSavesTheSameBytes) {
  const TrainingSetup setup{eventful_unit()};
  TestBench bench{test_target()};
  for (const std::uint64_t turn : {0, 1}) {
    const auto engine = [&](std::uint64_t pass) { return pass % 2 == turn ? bench.engine() : nn::make_twin_engine(); };
    EXPECT_TRUE(checkpoints_of(setup, engine) == checkpoints_of(setup));
  }
}

// More passes than the status has slots, in bursts that overlap.
TEST(TrainingJobOnDevice, GivesTheSameAnswerWithStreamedSamples) {
  TrainUnit unit = made_up_unit({1, 4, 4}, "rt1-3c2-bn-relu-drop-3n", 700);
  add_test_set(unit, 9);
  store_as_bytes(unit.data.train.x);
  unit.data.holdout.share = 0.1F;
  unit.batch = 4;
  unit.epochs = 2;
  unit.shuffle = true;
  const TrainingSetup setup{unit};
  const std::string twins = TrainingRun{setup}.finish().answer;
  TestBench bench{test_target()};
  for (const bool streams : {false, true}) {
    EXPECT_EQ(TrainingRun(setup, setup.plan(streams), bench.engine()).finish().answer, twins) << streams;
  }
}

TEST(TrainingJob, ReportsWhereItStands) {
  const TrainingSetup setup{eventful_unit()};
  const std::vector<std::string> checkpoints = checkpoints_of(setup);
  const auto expect_after = [&](std::size_t passes, const std::string& position, double done, const char* note) {
    TrainingRun run{setup};
    run.job().restore(checkpoint::state_from(checkpoints.at(passes)));
    EXPECT_EQ(run.job().position(), position);
    EXPECT_EQ(run.job().progress().fraction(), done / 38);
    EXPECT_THAT(run.job().progress().note, testing::MatchesRegex(note));
  };
  expect_after(0, "epoch 1/2, after step 0", 0, "epoch 1/2");
  expect_after(2, "epoch 1/2, after step 2", 8, "epoch 1/2, loss [0-9.]+, accuracy [0-9.]+%");
  expect_after(5, "epoch 1/2, after step 3", 17, "epoch 1/2, loss .*");
  expect_after(7, "epoch 2/2, after step 3", 19, "epoch 2/2, loss .*");
  expect_after(14, "the end", 38, "");
}

TEST(TrainingJob, EndsAfterItsStepsEvenInMidEpoch) {
  TrainUnit unit = eventful_unit();
  const TrainingSetup two_epochs{unit};
  const TrainingResult whole = train_on(unit);
  unit.steps = 6;
  EXPECT_EQ(train_on(unit).answer, whole.answer);

  unit.steps = 4;
  const TrainingSetup four_steps{unit};
  TrainingRun run{four_steps};
  const TrainingResult cut = run.finish();
  const auto snapshot = [&](const std::string& bytes, const TrainingSetup& setup) {
    return train::Snapshot::decode(checkpoint::state_from(bytes), setup.batches, setup.layout);
  };
  const train::Snapshot after_step_4 = snapshot(checkpoints_of(two_epochs).at(8), two_epochs);
  EXPECT_TRUE(raw_bytes(snapshot(*run.job().save(), four_steps).state) == raw_bytes(after_step_4.state));
  ASSERT_EQ(cut.epochs.size(), 2U);
  EXPECT_EQ(cut.epochs[0], whole.epochs.at(0));
  EXPECT_NEAR(cut.epochs[1].at("loss"), after_step_4.history.current.sums[train::kTraining][nn::kLossRow] / 4, 1e-6);
}

TEST(TrainingJob, CarriesOnFromTheEndOfAShorterRun) {
  TrainUnit unit = eventful_unit();
  const std::string end = checkpoints_of(TrainingSetup{unit}).back();
  unit.epochs = 3;
  EXPECT_EQ(answer_from(TrainingSetup{unit}, end), train_on(unit).answer);
}

TEST(TrainingJob, RefusesACheckpointThatDoesNotFit) {
  const std::string end = checkpoints_of(TrainingSetup{eventful_unit()}).back();
  const auto expect_refusal = [](const TrainUnit& unit, const std::string& checkpoint, const std::string& message) {
    EXPECT_THAT([&] { answer_from(TrainingSetup{unit}, checkpoint); }, fails_with<InputError>(message));
  };
  for (const std::string& damaged : {std::string{}, end.substr(0, 50), end.substr(0, end.size() - 1), end + '\0'}) {
    expect_refusal(eventful_unit(), damaged, "does not fit this unit");
  }
  TrainUnit other = eventful_unit();
  other.optimizer = optimizer_from(R"("sgd")");
  expect_refusal(other, end, "does not fit this unit");
  other = eventful_unit();
  other.batch = 1;
  expect_refusal(other, end, "does not fit this unit");
  other = eventful_unit();
  other.epochs = 1;
  expect_refusal(other, end, R"(past this unit's end. Raise "epochs" to 2 or more)");
}

// Checks the run against a shorter one, and the device against the twin.
void expect_divergence(TrainUnit unit, unsigned step, TestBench& bench) {
  const TrainingSetup setup{unit};
  TrainingRun run{setup};
  const TrainingResult result = run.finish();
  EXPECT_EQ(result.diverged_step, step);
  EXPECT_THAT(result.answer, testing::HasSubstr(R"("status":"diverged")"));
  EXPECT_EQ(TrainingRun(setup, bench.engine()).finish().answer, result.answer);
  EXPECT_EQ(answer_from(setup, *run.job().save()), result.answer);

  unit.epochs = static_cast<unsigned>((step - 1) / unit.steps_per_epoch());
  const TrainingResult shorter = unit.epochs == 0 ? TrainingResult{.model = unit.start} : train_on(unit);
  EXPECT_EQ(result.epochs, shorter.epochs);
  EXPECT_TRUE(safetensors_bytes(result.model) == safetensors_bytes(shorter.model));
}

// Each step multiplies the one weight by 1 - 2 * rate, which is -16. Step n sees 2^(4n - 4), and squares it.
TrainUnit growing_unit() {
  TrainUnit unit = made_up_unit({1}, "1n{nobias}", 3, "l2");
  unit.data.train.x.floats = {1, 1, 1};
  unit.data.train.y.value().floats = {0, 0, 0};
  unit.start.tensors.at("dense1.weight").values = {1};
  unit.optimizer.rate = 8.5F;
  unit.batch = 1;
  unit.epochs = 20;
  return unit;
}

TEST(DivergenceOnDevice, EndsARunWithTheModelFromTheEpochsStart) {
  TestBench bench{test_target()};
  TrainUnit unit = growing_unit();
  expect_divergence(unit, 17, bench);
  // At the first and the last step of an epoch, and of the first epoch.
  for (const auto& [exponent, step] : {std::pair{4, 16U}, {8, 15U}, {56, 3U}, {64, 1U}}) {
    unit.start.tensors.at("dense1.weight").values = {std::ldexp(1.0F, exponent)};
    expect_divergence(unit, step, bench);
  }
}

TEST(DivergenceOnDevice, InATestCountsForTheStepBeforeIt) {
  TestBench bench{test_target()};
  TrainUnit unit = growing_unit();
  add_test_set(unit, 3);
  unit.data.test->x.floats.at(1) = 0x1p30F;
  expect_divergence(unit, 9, bench);
}

TEST(DivergenceOnDevice, IsSeenInAParameterOrAMomentAlone) {
  TestBench bench{test_target()};
  TrainUnit unit = growing_unit();
  unit.loss = loss_named("l1");
  unit.start.tensors.at("dense1.weight").values = {0x1p-30F};
  unit.data.train.x.floats = {0, 0x1p70F, 0};
  unit.optimizer.rate = 1e30F;
  expect_divergence(unit, 2, bench);
  unit.optimizer = optimizer_from(R"("adam")");
  expect_divergence(unit, 2, bench);
}

TEST(DivergenceOnDevice, IsSeenInAnActivationThatALaterLayerHides) {
  TestBench bench{test_target()};
  for (const std::string hider : {"relu", "sigmoid"}) {
    TrainUnit unit = made_up_unit({1}, "1n{nobias}-" + hider, 3, "l2");
    unit.start.tensors.at("dense1.weight").values = {-1e30F};
    unit.data.train.x.floats = {1, 1e30F, 1};
    unit.batch = 1;
    expect_divergence(unit, 2, bench);
  }
}

Target made_up_gpu(std::uint64_t memory, std::uint64_t largest_buffer) {
  return {.device = DeviceInfo{.name = "Tiny", .global_memory = memory, .largest_buffer = largest_buffer}};
}

TEST(TrainingMemory, SamplesAreStreamedWhenTheyWouldCrowdTheDevice) {
  TrainUnit unit = made_up_unit({100}, "3n", 2000);
  unit.batch = 8;
  const TrainingSetup setup{unit};
  const std::uint64_t need = setup.plan(false).buffers.total_bytes();
  Target limited = made_up_gpu(2 * need, need);
  EXPECT_FALSE(setup.plan_for(limited).streams);
  limited.memory_limit = need;
  EXPECT_TRUE(setup.plan_for(limited).streams);
  EXPECT_TRUE(setup.plan_for(made_up_gpu(need, need)).streams);
  EXPECT_TRUE(setup.plan_for(made_up_gpu(2 * need, need / 2)).streams);
}

TEST(TrainingMemory, ARefusalGivesBothFigures) {
  using testing::AllOf;
  const TrainingSetup setup{made_up_unit({100}, "300n-3n", 8)};
  const nn::BufferTable buffers = setup.plan(true).buffers;
  const std::uint64_t need = buffers.total_bytes();
  const std::uint64_t piece = buffers.largest().bytes;
  const auto expect_refusal = [&](const Target& target, const std::string& needs, const std::string& offers) {
    EXPECT_THAT([&] { static_cast<void>(setup.plan_for(target)); },
                AllOf(fails_with<TooLargeError>("needs " + needs), fails_with<TooLargeError>(offers)));
  };
  EXPECT_EQ(setup.plan_for(made_up_gpu(need, piece)).buffers.total_bytes(), need);
  expect_refusal(made_up_gpu(need / 2, piece), format_bytes(need), "Tiny offers " + format_bytes(need / 2));
  expect_refusal({.memory_limit = need / 2}, format_bytes(need), "--memory-limit allows " + format_bytes(need / 2));
  expect_refusal(made_up_gpu(need, piece / 2), format_bytes(piece) + " in one piece, for the parameters",
                 "Tiny offers at most " + format_bytes(piece / 2));
}

}  // namespace
}  // namespace burro::test
