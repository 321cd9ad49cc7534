// Loss, accuracy and PSNR, from sums of scores.
#pragma once

#include <fmt/core.h>

#include <nlohmann/json.hpp>
#include <string>

#include "worker/jobs/train/state/best_epoch.h"
#include "worker/jobs/train/state/snapshot.h"
#include "workunits/json.h"
#include "workunits/result.h"

namespace burro::train {

struct SetName {
  Phase set;
  const char* key;  // begins the set's keys in a result
  const char* title;
};
inline constexpr std::array<SetName, kSets> kSetNames{
    {{kTraining, "", "Training"}, {kHoldout, "holdout_", "Holdout"}, {kTest, "test_", "Test"}}};

// "loss 0.412, accuracy 85.1%"
inline std::string metrics_text(const nn::Metrics& metrics) {
  const auto [loss, accuracy, psnr] = metrics;
  std::string words = fmt::format("loss {:#.4g}", loss);
  if (accuracy) words += fmt::format(", accuracy {:.2f}%", 100 * *accuracy);
  if (psnr) words += fmt::format(", PSNR {:.2f} dB", *psnr);
  return words;
}

inline nn::Metrics metrics_of(const TrainUnit& unit, const nn::ScoreSums& sums, uint samples) {
  return unit.loss->metrics(sums, samples, unit.target_shape(), unit.loss_options);
}

inline float holdout_loss_of(const TrainUnit& unit, const EpochRecord& record) {
  return metrics_of(unit, record.sums[kHoldout], static_cast<uint>(unit.held_out_samples())).loss;
}

// It stays at 0 for a unit that does not watch its holdout.
inline BestEpoch best_epoch_in(const TrainUnit& unit, const History& history) {
  BestEpoch best{unit.patience};
  for (std::size_t i = 0; i < history.epochs.size() && unit.watches_holdout(); ++i)
    best.add(holdout_loss_of(unit, history.epochs[i]));
  return best;
}

// "loss 0.412, accuracy 85.1%; test loss 0.398, accuracy 85.9%"
inline std::string epoch_text(const TrainUnit& unit, const BatchSchedule& batches, uint epoch,
                              const EpochRecord& record) {
  std::string text;
  for (const auto& [set, name] : {std::pair{kTraining, ""}, {kHoldout, "holdout "}, {kTest, "test "}}) {
    const uint samples = batches.samples_in(epoch, set);
    if (samples == 0) continue;
    text += fmt::format("{}{}{}", text.empty() ? "" : "; ", name,
                        metrics_text(metrics_of(unit, record.sums[set], samples)));
  }
  return text;
}

// The `epochs` of result.json.
inline Json epochs_json(const TrainUnit& unit, const BatchSchedule& batches, const History& history) {
  Json epochs = Json::array();
  for (uint epoch = 0; epoch < history.epochs.size(); ++epoch) {
    const EpochRecord& record = history.epochs[epoch];
    Json& entry = epochs.emplace_back();
    entry["state"] = fmt::format("{:016x}", record.state_sum);
    for (const SetName& name : kSetNames) {
      if (batches.samples_in(epoch, name.set) == 0) continue;
      const nn::Metrics metrics = metrics_of(unit, record.sums[name.set], batches.samples_in(epoch, name.set));
      entry[std::string{name.key} + "loss"] = float_json(metrics.loss);
      if (metrics.accuracy) entry[std::string{name.key} + "accuracy"] = float_json(*metrics.accuracy);
      if (metrics.psnr) entry[std::string{name.key} + "psnr"] = float_json(*metrics.psnr);
    }
  }
  return epochs;
}

}  // namespace burro::train
