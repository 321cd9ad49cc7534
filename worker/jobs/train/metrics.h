// Loss, accuracy and PSNR, from sums of scores.
#pragma once

#include <string>

#include "worker/jobs/train/snapshot.h"
#include "workunits/json.h"

namespace burro::train {

struct SetName {
  Phase set;
  const char* key;  // begins the set's keys in a result
  const char* title;
};
inline constexpr std::array<SetName, kSets> kSetNames{
    {{kTraining, "", "Training"}, {kHoldout, "holdout_", "Holdout"}, {kTest, "test_", "Test"}}};

// "loss 0.412, accuracy 85.1%"
std::string metrics_text(const nn::Metrics& metrics);

inline nn::Metrics metrics_of(const TrainUnit& unit, const nn::ScoreSums& sums, uint samples) {
  return unit.loss->metrics(sums, samples, unit.target_shape());
}

// "loss 0.412, accuracy 85.1%; test loss 0.398, accuracy 85.9%"
std::string epoch_text(const TrainUnit& unit, const BatchSchedule& batches, uint epoch, const EpochRecord& record);

// The `epochs` of result.json.
Json epochs_json(const TrainUnit& unit, const BatchSchedule& batches, const History& history);

}  // namespace burro::train
