#include "worker/jobs/train/batch_schedule.h"

#include <algorithm>

#include "nn/graph/random_streams.h"

namespace burro::train {

BatchSchedule::BatchSchedule(const TrainUnit& unit)
    : optimizer_{unit.optimizer}, schedule_{unit.schedule}, is_round_{unit.leg && unit.leg->is_of_round()} {
  samples_ = {static_cast<uint>(unit.training_samples()), static_cast<uint>(unit.held_out_samples()),
              unit.data.test ? static_cast<uint>(unit.data.test->x.count) : 0};
  steps_ = static_cast<uint>(unit.total_steps());
  if (unit.leg && is_round_) {
    const Leg& leg = *unit.leg;
    if (!leg.only_scores()) samples_ = {samples_[kTraining], leg.scored, 0};
    samples_[kTraining] = nn::divide_up(samples_[kTraining] - leg.worker, leg.workers);
    steps_ = static_cast<uint>(unit.steps_of_each(leg.workers));
    refresh_ = leg.refresh;
  }
  trained_in_epoch_ = static_cast<uint>(unit.kept_of(samples_[kTraining]));
  batch_ = std::min(unit.batch, samples_[kTraining]);
  epochs_ = is_round_ ? 1 : nn::divide_up(steps_, batch_count(kTraining));
  after_ = unit.leg ? unit.leg->after : 0;
  until_ = unit.leg ? unit.leg->until : steps_;
}

std::uint64_t BatchSchedule::passes() const {
  return (is_round_ ? std::uint64_t{refresh_} + steps_to_run() : steps_) +
         std::uint64_t{epochs_} * passes_after_training();
}

std::uint64_t BatchSchedule::passes_through(uint step) const {
  return step == steps_ ? passes() : step + std::uint64_t{step / batch_count(kTraining)} * passes_after_training();
}

std::uint64_t BatchSchedule::last_training_pass() const {
  if (!is_round_) return passes_through(until_ - 1);
  return steps_to_run() == 0 ? std::max(refresh_, 1U) - 1 : passes() - 2;
}

uint BatchSchedule::epochs_before(std::uint64_t number) const {
  if (number == passes()) return epochs_;
  return is_round_ ? 0 : pass(number).epoch;
}

std::uint64_t BatchSchedule::trained_through(uint step) const {
  return std::uint64_t{step / batch_count(kTraining)} * trained_in_epoch_ +
         std::uint64_t{step % batch_count(kTraining)} * batch_;
}

uint BatchSchedule::samples_in(uint epoch, Phase set) const {
  if (set != kTraining) return samples(set);
  if (is_round_) return static_cast<uint>(trained_through(until_) - trained_through(after_));
  const std::uint64_t steps_left = steps_ - epoch * batch_count(kTraining);
  return static_cast<uint>(std::min<std::uint64_t>(trained_in_epoch_, steps_left * batch_));
}

Pass BatchSchedule::batch_of(Pass pass, Phase set) const {
  pass.phase = set;
  pass.position = pass.batch_number * batch_;
  pass.live = std::min(batch_, samples(set) - pass.position);
  return pass;
}

Pass BatchSchedule::pass(std::uint64_t number) const {
  if (is_round_) return pass_of_round(number);
  const std::uint64_t of_epoch = std::uint64_t{batch_count(kTraining)} + passes_after_training();
  Pass pass{.epoch = static_cast<uint>(number / of_epoch), .batch_number = static_cast<uint>(number % of_epoch)};
  pass.step = pass.epoch * batch_count(kTraining);
  for (const Phase set : {kTraining, kHoldout, kTest}) {
    const uint count = nn::divide_up(samples_in(pass.epoch, set), batch_);
    if (set == kTraining) pass.step += std::min(pass.batch_number + 1, count);
    if (pass.batch_number < count) return batch_of(pass, set);
    pass.batch_number -= count;
  }
  pass.phase = kEpochEnd;
  return pass;
}

// No pass has the step 0, since an alarm at that step would read as none.
Pass BatchSchedule::pass_of_round(std::uint64_t number) const {
  if (number < refresh_) {
    const auto whole_batch = static_cast<uint>(number % (samples(kTraining) / batch_));
    return batch_of({.batch_number = whole_batch, .step = std::max(after_, 1U), .refreshes = true}, kTraining);
  }
  number -= refresh_;
  for (const Phase set : {kHoldout, kTest}) {
    if (number < batch_count(set))
      return batch_of({.batch_number = static_cast<uint>(number), .step = std::max(after_, 1U)}, set);
    number -= batch_count(set);
  }
  if (number == steps_to_run()) return {.phase = kEpochEnd, .step = std::max(until_, 1U)};
  const uint before = after_ + static_cast<uint>(number);
  return batch_of(
      {.epoch = before / batch_count(kTraining), .batch_number = before % batch_count(kTraining), .step = before + 1},
      kTraining);
}

uint BatchSchedule::trained_before(std::uint64_t number) const {
  const Pass next = pass(number);
  if (next.refreshes) return 0;
  if (next.phase == kTraining)
    return is_round_ ? static_cast<uint>(trained_through(next.step - 1) - trained_through(after_)) : next.position;
  return is_round_ && next.phase != kEpochEnd ? 0 : samples_in(next.epoch, kTraining);
}

double BatchSchedule::samples_of_run_before(std::uint64_t number) const {
  number = std::min(number, passes() - 1);
  const Pass next = pass(number);
  if (next.refreshes) return 0;
  const bool has_tested = next.phase == kEpochEnd || (is_round_ && next.phase == kTraining);
  double done =
      epochs_before(number) * (1.0 * trained_in_epoch_ + samples(kHoldout) + samples(kTest)) + trained_before(number);
  if (has_tested || next.phase == kTest) done += samples(kHoldout);
  if (has_tested) return done + samples(kTest);
  return next.phase == kTraining ? done : done + next.position;
}

double BatchSchedule::samples_before(std::uint64_t number) const {
  return samples_of_run_before(number) - samples_of_run_before(first_pass());
}

nn::Launch BatchSchedule::launch_for(const Pass& pass) const {
  nn::Launch launch{.step = pass.step, .live = pass.live, .draw = nn::kFirstTestDraw + pass.batch_number};
  if (pass.refreshes) launch.rate = -1;
  if (pass.phase != kTraining || pass.refreshes) return launch;
  launch.draw = pass.step - 1;
  optimizer_.prepare_step(launch, pass.step, schedule_.rate_at(optimizer_.rate, pass.epoch, pass.step, steps_));
  return launch;
}

}  // namespace burro::train
