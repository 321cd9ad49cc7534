#include "worker/jobs/train/plan/batch_schedule.h"

#include <algorithm>

#include "nn/graph/random_streams.h"
#include "worker/jobs/train/plan/epoch_schedule.h"
#include "worker/jobs/train/plan/round_schedule.h"

namespace burro::train {
namespace {

// In arithmetic 3 a text's positions lie last, and fill the widest vectors without help from the samples.
uint columns_of(const TrainUnit& unit, uint batch) {
  const bool has_long_rows = unit.arithmetic == nn::Arithmetic::kNarrow && unit.data_needs().takes_tokens;
  return has_long_rows ? nn::round_up(batch, nn::kNarrowestVector) : nn::columns_for(batch);
}

}  // namespace

std::unique_ptr<const BatchSchedule> schedule_of(const TrainUnit& unit) {
  std::array sets{static_cast<uint>(unit.training_samples()), static_cast<uint>(unit.held_out_samples()),
                  unit.data.test ? static_cast<uint>(unit.data.test->x.count) : 0};
  if (!unit.leg || !unit.leg->is_of_round()) return std::make_unique<EpochSchedule>(unit, sets);
  const Leg& leg = *unit.leg;
  if (!leg.only_scores()) sets = {sets[kTraining], leg.scored, 0};
  sets[kTraining] = nn::divide_up(sets[kTraining] - leg.worker, leg.workers);
  return std::make_unique<RoundSchedule>(unit, sets, leg);
}

BatchSchedule::BatchSchedule(const TrainUnit& unit, std::array<uint, kSets> sets, std::uint64_t all_steps)
    : samples_{sets},
      trained_in_epoch_{static_cast<uint>(unit.kept_of(sets[kTraining]))},
      batch_{std::min(unit.batch, sets[kTraining])},
      columns_{columns_of(unit, batch_)},
      steps_{static_cast<uint>(all_steps)},
      after_{unit.leg ? unit.leg->after : 0},
      until_{unit.leg ? unit.leg->until : steps_},
      optimizer_{unit.optimizer},
      rates_{unit.schedule} {}

Pass BatchSchedule::batch_of(Pass pass, Phase set) const {
  pass.phase = set;
  pass.position = pass.batch_number * batch_;
  pass.live = std::min(batch_, samples(set) - pass.position);
  return pass;
}

double BatchSchedule::samples_of_run_before(std::uint64_t number) const {
  number = std::min(number, passes() - 1);
  const Pass next = pass(number);
  if (next.refreshes) return 0;
  const bool has_tested = next.phase == kEpochEnd || (scores_before_training() && next.phase == kTraining);
  const std::uint64_t ended = epochs_before(number);
  auto done = static_cast<double>(trained_through(ended * epoch_steps_) + ended * samples(kHoldout) +
                                  ended * samples(kTest) + trained_before(number));
  if (has_tested || next.phase == kTest) done += samples(kHoldout);
  if (has_tested) return done + samples(kTest);
  return next.phase == kTraining ? done : done + next.position;
}

double BatchSchedule::samples_before(std::uint64_t number) const {
  return samples_of_run_before(number) - samples_of_run_before(first_pass());
}

nn::PassInfo BatchSchedule::info_of(const Pass& pass) const {
  nn::PassInfo info{.step = pass.step, .live = pass.live, .draw = nn::kFirstTestDraw + pass.batch_number};
  if (pass.refreshes) info.rate = -1;
  if (pass.phase != kTraining || pass.refreshes) return info;
  info.draw = pass.step - 1;
  optimizer_.prepare_step(info, pass.step, rates_.rate_at(optimizer_.rate, pass.epoch, pass.step, steps_));
  return info;
}

}  // namespace burro::train
