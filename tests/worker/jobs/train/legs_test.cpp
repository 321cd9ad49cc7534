// A run in legs, and a worker's leg of a round.
#include <gmock/gmock.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "support/sha256.h"
#include "tests/harness/matchers.h"
#include "tests/harness/property.h"
#include "tests/harness/training_run.h"
#include "tests/harness/training_units.h"
#include "worker/jobs/train/kind.h"
#include "worker/jobs/train/state/model.h"
#include "worker/jobs/train/state/state_file.h"

namespace burro::test {
namespace {

struct Ending {
  Json answer;
  std::string file;
};

// The job is checked as on a device, and if it is `interrupted` it is made anew from a checkpoint after each slice.
Ending run_to_its_end(const TrainUnit& unit, bool interrupted = false) {
  const std::unique_ptr<Unit> runnable = train::unit_of(unit);
  Target target;
  target.double_check = !interrupted;
  std::unique_ptr<Job> job = runnable->make_job(target);
  while (!job->is_finished()) {
    job->advance(Seconds{0});
    EXPECT_THAT(job->progress().fraction(), testing::AllOf(testing::Ge(0), testing::Le(1)));
    if (!interrupted) continue;
    job->settle();
    const checkpoint::State state = job->save();
    job = runnable->make_job(target);
    job->restore(state);
  }
  return {job->answer(), all_bytes_of(job->files().at("model.safetensors"))};
}

TrainUnit with_leg(TrainUnit unit, const std::string& state, Leg leg) {
  if (!state.empty()) {
    leg.digest = sha256(state);
    leg.state = parse_safetensors(state, "state");
    leg.after = StateHeader::of(leg.state).step;
  }
  unit.set_leg(std::move(leg));
  return unit;
}

TrainUnit random_run() {
  TrainUnit unit = made_up_unit({1, 4, 4}, "rt1-3c2-bn-relu-drop-4n-3n", pick_small(9, 20));
  if (pick(0, 1) == 1) add_test_set(unit, 6);
  unit.data.holdout.share = 0.25F;
  unit.optimizer = optimizer_from(
      std::array{R"({"name": "adam", "rate": 0.3})", R"({"name": "adadelta"})", R"({"rate": 0.1})",
                 R"({"rate": 0.1, "momentum": 0.9, "weight_decay": 1e6})", R"({"name": "muon", "rate": 0.1})"}
          .at(pick(0, 4)));
  unit.schedule = schedule_from(pick(0, 1) == 1 ? R"({"name": "step", "warmup": 4})" : R"("cosine")");
  unit.batch = pick_small(2, 5);
  unit.shuffle = true;
  unit.drops_last = pick(0, 1) == 1;
  unit.keeps_best = pick(0, 1) == 1;
  unit.patience = pick_small(0, 2);
  unit.epochs = 5;
  if (pick(0, 2) == 0) unit.steps = pick_small(1, 17);
  if (pick(0, 2) == 0) unit.frozen = {"conv1"};
  return unit;
}

TEST(Legs, EndWithTheBytesOfOneRunWhereverTheyAreCut) {
  std::set<Json> statuses;
  check_property(60, [&] {
    const TrainUnit unit = random_run();
    const Ending whole = run_to_its_end(unit);
    Ending last{{{"status", "paused"}}, ""};
    for (std::uint32_t step = 0; last.answer.at("status") == "paused";) {
      step = std::min(step + pick_small(1, 6), static_cast<std::uint32_t>(unit.total_steps()));
      last = run_to_its_end(with_leg(unit, last.file, {.until = step}), pick(0, 1) == 1);
      if (last.answer.at("status") != "paused") break;
      // A state does not tell how the run was cut before it.
      EXPECT_TRUE(last.file == run_to_its_end(with_leg(unit, "", {.until = step})).file);
    }
    EXPECT_EQ(last.answer, whole.answer);
    EXPECT_TRUE(last.file == whole.file);
    statuses.insert(whole.answer.at("status"));
  });
  EXPECT_THAT(statuses, testing::ElementsAre("diverged", "done"));
}

TEST(Legs, RefuseAStateThatIsNotOfTheirRun) {
  TrainUnit unit = made_up_unit({5, 1, 1}, "3n", 8);
  unit.epochs = 4;
  const std::string state = run_to_its_end(with_leg(unit, "", {.until = 2})).file;
  EXPECT_THAT([&] { with_leg(unit, state, {.until = 5}); }, fails_with<InputError>("past the run's last step, 4"));
  ModelFile cut = parse_safetensors(state, "state");
  cut.tensors.at("trained") = {{1}, {0}};
  EXPECT_THAT([&] { run_to_its_end(with_leg(unit, safetensors_bytes(cut), {.until = 3})); },
              fails_with<InputError>(R"(tensor "trained" should have)"));
  ++unit.seed;
  EXPECT_THAT([&] { with_leg(unit, state, {.until = 3}); }, fails_with<InputError>("of another run"));
}

Samples every_third(const Samples& all, std::size_t first) {
  Samples some{.shape = all.shape};
  for (std::size_t sample = first; sample < all.count; sample += 3, ++some.count) {
    for (std::size_t i = 0; i < all.shape.size(); ++i) some.floats.push_back(all.value(sample * all.shape.size() + i));
  }
  return some;
}

TEST(Rounds, AWorkerMakesTheChangeOfAnOrdinaryRunOnItsShare) {
  TrainUnit unit = made_up_unit({1, 4, 4}, "3c2-bn-relu-drop-3n", 23);
  unit.optimizer = optimizer_from(R"({"name": "adam", "rate": 0.01})");
  unit.batch = 3;
  unit.shuffle = true;
  unit.steps = 7;
  const ModelFile first = train::first_state_of_rounds(unit);
  for (std::uint32_t worker = 0; worker < 3; ++worker) {
    const TrainUnit leg = with_leg(unit, safetensors_bytes(first), {.until = 7, .workers = 3, .worker = worker});
    const Ending ending = run_to_its_end(leg);
    EXPECT_TRUE(run_to_its_end(leg, /*interrupted=*/true).file == ending.file);
    const ModelFile change = parse_safetensors(ending.file, "change");

    TrainUnit alone = unit;
    alone.data.train = {every_third(unit.data.train.x, worker), every_third(unit.data.train.y.value(), worker)};
    const train::TrainingSetup setup{alone};
    TrainingRun run{setup};
    run.finish();
    const std::span<const float> state = run.job().settled()->state;
    for (std::size_t i = 0; i < setup.layout.trained; ++i) {
      const double expected = double{state[i]} - first.tensors.at("trained").values[i];
      EXPECT_NEAR(change.tensors.at("trained").values[i], expected, std::abs(expected) / 128);
    }
    EXPECT_THAT(change.tensors.at("running").values,
                testing::ElementsAreArray(&state[setup.layout.trained], setup.layout.updated - setup.layout.trained));
    for (std::size_t i = 0; const float moment : state.subspan(setup.layout.model_size))
      EXPECT_NEAR(change.tensors.at("moments").values.at(i++), moment, std::abs(moment) / 128);
  }
}

TEST(Rounds, RoundingToBfloat16IsRightOnAverageAndStaysFinite) {
  constexpr float kValue = -1 - 0x1p-10F;
  const std::vector<float> rounded = train::rounded_to_bfloat16(std::vector(100'000, kValue), 1, 0).values;
  EXPECT_THAT(std::set(rounded.begin(), rounded.end()), testing::ElementsAre(-1 - 0x1p-7F, -1));
  EXPECT_NEAR(static_cast<double>(std::count(rounded.begin(), rounded.end(), -1)), 87'500, 400);
  EXPECT_THAT(train::rounded_to_bfloat16(std::vector(9, std::numeric_limits<float>::max()), 1, 0).values,
              testing::Each(0x1.FEp127F));
}

}  // namespace
}  // namespace burro::test
