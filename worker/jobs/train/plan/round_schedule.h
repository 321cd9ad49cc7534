// A worker's leg of a round refreshes the running statistics, scores its starting state, trains, and ends. It counts
// as one epoch in a history.
#pragma once

#include <algorithm>

#include "worker/jobs/train/plan/batch_schedule.h"

namespace burro::train {

class RoundSchedule final : public BatchSchedule {
 public:
  RoundSchedule(const TrainUnit& unit, std::array<uint, kSets> sets, const Leg& leg)
      : BatchSchedule{unit, sets, unit.steps_of_each(leg.workers)}, refresh_{leg.refresh} {}

  std::uint64_t passes() const override { return std::uint64_t{refresh_} + scoring_passes() + steps_to_run() + 1; }
  std::uint64_t first_pass() const override { return 0; }
  std::uint64_t end_pass() const override { return passes(); }
  std::uint64_t last_training_pass() const override {
    return steps_to_run() == 0 ? std::max(refresh_, 1U) - 1 : passes() - 2;
  }
  uint epochs_before(std::uint64_t number) const override { return number == passes() ? 1 : 0; }

  // No pass has the step 0, since an alarm at that step would read as none.
  Pass pass(std::uint64_t number) const override {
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
    return step_after(after_ + static_cast<uint>(number));
  }

  uint trained_before(std::uint64_t number) const override {
    const std::uint64_t first_step = std::uint64_t{refresh_} + scoring_passes();
    return trained_in_steps(static_cast<uint>(std::clamp(number, first_step, passes() - 1) - first_step));
  }

 private:
  bool scores_before_training() const override { return true; }
  uint trained_in(uint /*epoch*/) const override { return trained_in_steps(steps_to_run()); }

  // The samples of the leg's first so many steps.
  [[nodiscard]] uint trained_in_steps(uint count) const {
    return static_cast<uint>(trained_through(after_ + count) - trained_through(after_));
  }

  uint refresh_;  // passes
};

}  // namespace burro::train
