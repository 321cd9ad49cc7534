// Each epoch trains, scores the held-out samples and the test set, and ends. A pass's number means the same in a run of
// more epochs, and in a leg of the run.
#pragma once

#include <algorithm>

#include "worker/jobs/train/plan/batch_schedule.h"

namespace burro::train {

class EpochSchedule final : public BatchSchedule {
 public:
  EpochSchedule(const TrainUnit& unit, std::array<uint, kSets> sets) : BatchSchedule{unit, sets, unit.total_steps()} {
    epoch_steps_ = static_cast<uint>(unit.steps_per_epoch());
    epochs_ = (steps_ - 1) / epoch_steps_ + 1;
  }

  std::uint64_t passes() const override { return steps_ + std::uint64_t{epochs_} * (scoring_passes() + 1); }
  std::uint64_t first_pass() const override { return passes_through(after_); }
  std::uint64_t end_pass() const override { return passes_through(until_); }
  std::uint64_t last_training_pass() const override { return passes_through(until_ - 1); }
  uint epochs_before(std::uint64_t number) const override { return number == passes() ? epochs_ : epoch_of(number); }

  Pass pass(std::uint64_t number) const override {
    const uint epoch = epoch_of(number);
    auto place = static_cast<uint>(number % passes_of_epoch());
    if (place < steps_in(epoch)) return step_after(epoch * epoch_steps_ + place);
    place -= steps_in(epoch);
    const uint step = epoch * epoch_steps_ + steps_in(epoch);
    for (const Phase set : {kHoldout, kTest}) {
      if (place < batch_count(set))
        return batch_of({.epoch = (step - 1) / batch_count(kTraining), .batch_number = place, .step = step}, set);
      place -= batch_count(set);
    }
    return {.phase = kEpochEnd, .epoch = (step - 1) / batch_count(kTraining), .step = step};
  }

  uint trained_before(std::uint64_t number) const override {
    const std::uint64_t first = std::uint64_t{epoch_of(number)} * epoch_steps_;
    const std::uint64_t steps = std::min<std::uint64_t>(number % passes_of_epoch(), steps_in(epoch_of(number)));
    return static_cast<uint>(trained_through(first + steps) - trained_through(first));
  }

 private:
  bool scores_before_training() const override { return false; }
  uint trained_in(uint epoch) const override { return trained_before(epoch * passes_of_epoch() + steps_in(epoch)); }

  [[nodiscard]] std::uint64_t passes_of_epoch() const { return std::uint64_t{epoch_steps_} + scoring_passes() + 1; }
  [[nodiscard]] uint epoch_of(std::uint64_t number) const { return static_cast<uint>(number / passes_of_epoch()); }
  // The last epoch may be cut short.
  [[nodiscard]] uint steps_in(uint epoch) const { return std::min(epoch_steps_, steps_ - epoch * epoch_steps_); }

  // The passes up to this step, and those after it if it ends an epoch.
  [[nodiscard]] std::uint64_t passes_through(uint step) const {
    return step == steps_ ? passes() : step + std::uint64_t{step / epoch_steps_} * (scoring_passes() + 1);
  }
};

}  // namespace burro::train
