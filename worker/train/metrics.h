// Loss, accuracy and PSNR, from sums of scores.
#pragma once

#include <optional>
#include <string>

#include "worker/train/snapshot.h"
#include "workunits/json.h"

namespace burro::train {

struct Metrics {
  float loss = 0;
  std::optional<float> accuracy;
  std::optional<float> psnr;  // in dB, for a peak of 1

  // "loss 0.412, accuracy 85.1%"
  [[nodiscard]] std::string text() const;
};

Metrics metrics_of(const TrainUnit& unit, const ScoreSums& sums, uint samples);

// "loss 0.412, accuracy 85.1%; test loss 0.398, accuracy 85.9%"
std::string epoch_text(const TrainUnit& unit, const BatchSchedule& batches, uint epoch, const EpochRecord& record);

// The `epochs` of result.json.
Json epochs_json(const TrainUnit& unit, const BatchSchedule& batches, const History& history);

// A result, for people to read.
std::string summary_of(const Json& result);

}  // namespace burro::train
