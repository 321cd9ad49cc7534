// Each epoch trains, scores the held-out samples and the test set, and ends. A pass's number means the same in a run of
// more epochs, and in a leg of the run.
#pragma once

#include <algorithm>

#include "worker/jobs/train/plan/batch_schedule.h"

namespace burro::train {

class EpochSchedule final : public BatchSchedule {
 public:
  EpochSchedule(const TrainUnit& unit, std::array<uint, kSets> sets) : BatchSchedule{unit, sets, unit.total_steps()} {
    epochs_ = nn::divide_up(steps_, batch_count(kTraining));
  }

  std::uint64_t passes() const override { return steps_ + std::uint64_t{epochs_} * (scoring_passes() + 1); }
  std::uint64_t first_pass() const override { return passes_through(after_); }
  std::uint64_t end_pass() const override { return passes_through(until_); }
  std::uint64_t last_training_pass() const override { return passes_through(until_ - 1); }
  uint epochs_before(std::uint64_t number) const override { return number == passes() ? epochs_ : pass(number).epoch; }

  Pass pass(std::uint64_t number) const override {
    const std::uint64_t of_epoch = std::uint64_t{batch_count(kTraining)} + scoring_passes() + 1;
    Pass found{.epoch = static_cast<uint>(number / of_epoch), .batch_number = static_cast<uint>(number % of_epoch)};
    found.step = found.epoch * batch_count(kTraining);
    for (const Phase set : {kTraining, kHoldout, kTest}) {
      const uint count = nn::divide_up(samples_in(found.epoch, set), batch_);
      if (set == kTraining) found.step += std::min(found.batch_number + 1, count);
      if (found.batch_number < count) return batch_of(found, set);
      found.batch_number -= count;
    }
    found.phase = kEpochEnd;
    return found;
  }

  uint trained_before(std::uint64_t number) const override {
    const Pass next = pass(number);
    return next.phase == kTraining ? next.position : trained_in(next.epoch);
  }

 private:
  bool scores_before_training() const override { return false; }
  uint trained_in(uint epoch) const override {
    const std::uint64_t steps_left = steps_ - epoch * batch_count(kTraining);
    return static_cast<uint>(std::min<std::uint64_t>(trained_in_epoch_, steps_left * batch_));
  }

  // The passes up to this step, and those after it if it ends an epoch.
  [[nodiscard]] std::uint64_t passes_through(uint step) const {
    return step == steps_ ? passes() : step + std::uint64_t{step / batch_count(kTraining)} * (scoring_passes() + 1);
  }
};

}  // namespace burro::train
