// All that follows from a training unit before a device is known.
#pragma once

#include "kernels/device/target.h"
#include "worker/jobs/train/plan/plan.h"
#include "worker/jobs/train/plan/sample_order.h"
#include "worker/jobs/train/state/snapshot.h"

namespace burro::train {

// Of the unit's samples, and of the model that it starts from.
std::uint64_t loaded_bytes(const TrainUnit& unit);

struct TrainingSetup {
  TrainUnit unit;
  nn::StateLayout layout;
  std::unique_ptr<const BatchSchedule> schedule = schedule_of(unit);
  const BatchSchedule& batches = *schedule;
  TrainingStatistics statistics;
  History start;  // at the unit's first pass

  // Throws an InputError if no device could run it.
  explicit TrainingSetup(TrainUnit parsed);
  // Plans point into the unit.
  TrainingSetup(const TrainingSetup&) = delete;
  TrainingSetup& operator=(const TrainingSetup&) = delete;

  [[nodiscard]] Plan plan(bool streams, nn::PassChoices choices = {}) const {
    return make_plan(unit, layout, batches, statistics, streams, choices);
  }

  // Streams the samples if they would crowd the target. Throws a TooLargeError if even that does not fit, and a
  // MachineError if the computer lacks the free memory that the whole run will need.
  [[nodiscard]] Plan plan_for(const Target& target, bool fuses = true) const;

  [[nodiscard]] ModelFile model_file(std::span<const float> model) const;
};

}  // namespace burro::train
