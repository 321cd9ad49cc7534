#include "worker/jobs/train/batch_schedule.h"

#include <algorithm>

#include "nn/graph/random_streams.h"

namespace burro::train {

BatchSchedule::BatchSchedule(const TrainUnit& unit) : optimizer_{unit.optimizer}, schedule_{unit.schedule} {
  samples_[kHoldout] = static_cast<uint>(unit.held_out_samples());
  samples_[kTraining] = static_cast<uint>(unit.data.train.x.count) - samples_[kHoldout];
  samples_[kTest] = unit.data.test ? static_cast<uint>(unit.data.test->x.count) : 0;
  batch_ = std::min(unit.batch, samples_[kTraining]);
  steps_ = unit.steps.value_or(unit.epochs * batch_count(kTraining));
  epochs_ = nn::divide_up(steps_, batch_count(kTraining));
}

uint BatchSchedule::samples_in(uint epoch, Phase set) const {
  if (set != kTraining) return samples(set);
  const std::uint64_t steps_left = steps_ - epoch * batch_count(kTraining);
  return static_cast<uint>(std::min<std::uint64_t>(samples(kTraining), steps_left * batch_));
}

std::uint64_t BatchSchedule::passes() const { return steps_ + std::uint64_t{epochs_} * passes_after_training(); }

Pass BatchSchedule::pass(std::uint64_t number) const {
  const std::uint64_t of_epoch = std::uint64_t{batch_count(kTraining)} + passes_after_training();
  Pass pass{.epoch = static_cast<uint>(number / of_epoch), .batch_number = static_cast<uint>(number % of_epoch)};
  pass.step = pass.epoch * batch_count(kTraining);
  for (const Phase set : {kTraining, kHoldout, kTest}) {
    const uint count = nn::divide_up(samples_in(pass.epoch, set), batch_);
    if (set == kTraining) pass.step += std::min(pass.batch_number + 1, count);
    if (pass.batch_number < count) {
      pass.phase = set;
      pass.position = pass.batch_number * batch_;
      pass.live = std::min(batch_, samples(set) - pass.position);
      return pass;
    }
    pass.batch_number -= count;
  }
  pass.phase = kEpochEnd;
  return pass;
}

double BatchSchedule::samples_before(std::uint64_t number) const {
  const Pass next = pass(std::min(number, passes() - 1));
  double done = next.epoch * (1.0 * samples(kTraining) + samples(kHoldout) + samples(kTest)) + next.position;
  for (const Phase set : {kTraining, kHoldout, kTest}) {
    if (set < next.phase) done += samples_in(next.epoch, set);
  }
  return done;
}

nn::Launch BatchSchedule::launch_for(const Pass& pass) const {
  nn::Launch launch{.step = pass.step, .live = pass.live, .draw = nn::kFirstTestDraw + pass.batch_number};
  if (pass.phase != kTraining) return launch;
  launch.draw = pass.step - 1;
  optimizer_.prepare_step(launch, pass.step, schedule_.rate_at(optimizer_.rate, pass.epoch, pass.step, steps_));
  return launch;
}

}  // namespace burro::train
