#include "worker/train/batch_schedule.h"

#include <algorithm>

#include "kernels/nn/exact_math.h"
#include "worker/train/random_streams.h"

namespace burro::train {
namespace {

// By repeated squaring. Powers that could no longer matter become 0 before they could become subnormal.
double power(double base, uint exponent) {
  constexpr double kNegligible = 0x1p-300;
  double result = 1;
  for (; exponent != 0; exponent /= 2) {
    if (exponent % 2 != 0) result = result < kNegligible ? 0 : result * base;
    base = base < kNegligible ? 0 : std::min(base * base, 1 / kNegligible);
  }
  return result;
}

}  // namespace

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

float BatchSchedule::rate_at(const Pass& pass) const {
  double rate = optimizer_.rate;
  if (schedule_.curve == Schedule::Curve::kStep) rate *= power(schedule_.factor, pass.epoch / schedule_.every);
  if (schedule_.curve == Schedule::Curve::kCosine) {
    // (1 + cos(a)) / 2 = cos(a / 2)^2, which loses nothing near the end.
    const double cosine = nn::cosine_of_turns(static_cast<float>((pass.step - 1) / (4.0 * steps_)));
    rate = schedule_.final_rate + (rate - schedule_.final_rate) * (cosine * cosine);
  }
  if (pass.step < schedule_.warmup) rate = rate * pass.step / schedule_.warmup;
  return rate < 0x1p-40 ? 0 : static_cast<float>(std::min(rate, 0x1p127));
}

nn::Launch BatchSchedule::launch_for(const Pass& pass) const {
  nn::Launch launch{.step = pass.step, .live = pass.live, .draw = kFirstTestDraw + pass.batch_number};
  if (pass.phase != kTraining) return launch;
  launch.draw = pass.step - 1;
  launch.rate = rate_at(pass);
  if (optimizer_.rule == Optimizer::Rule::kAdam || optimizer_.rule == Optimizer::Rule::kAdamW) {
    launch.first_correction = static_cast<float>(1 / (1 - power(optimizer_.momentum, pass.step)));
    launch.second_correction = nn::inverse_root(static_cast<float>(1 - power(optimizer_.square_decay, pass.step)));
  }
  return launch;
}

}  // namespace burro::train
