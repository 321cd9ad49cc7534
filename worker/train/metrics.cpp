#include "worker/train/metrics.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "workunits/result.h"

namespace burro::train {
namespace {

struct SetName {
  Phase set;
  std::string key;  // begins the set's keys in a result
  std::string title;
};

const std::array<SetName, kSets>& set_names() {
  static const std::array<SetName, kSets> names{
      {{kTraining, "", "Training"}, {kHoldout, "holdout_", "Holdout"}, {kTest, "test_", "Test"}}};
  return names;
}

}  // namespace

std::string metrics_text(const nn::Metrics& metrics) {
  const auto [loss, accuracy, psnr] = metrics;
  std::string words = fmt::format("loss {:#.4g}", loss);
  if (accuracy) words += fmt::format(", accuracy {:.2f}%", 100 * *accuracy);
  if (psnr) words += fmt::format(", PSNR {:.2f} dB", *psnr);
  return words;
}

std::string epoch_text(const TrainUnit& unit, const BatchSchedule& batches, uint epoch, const EpochRecord& record) {
  std::string text = metrics_text(metrics_of(unit, record.sums[kTraining], batches.samples_in(epoch, kTraining)));
  for (const auto& [set, name] : {std::pair{kHoldout, "holdout"}, {kTest, "test"}}) {
    if (batches.samples(set) == 0) continue;
    text += fmt::format("; {} {}", name, metrics_text(metrics_of(unit, record.sums[set], batches.samples(set))));
  }
  return text;
}

Json epochs_json(const TrainUnit& unit, const BatchSchedule& batches, const History& history) {
  Json epochs = Json::array();
  for (uint epoch = 0; epoch < history.epochs.size(); ++epoch) {
    const EpochRecord& record = history.epochs[epoch];
    Json& entry = epochs.emplace_back();
    entry["state"] = fmt::format("{:016x}", record.state_sum);
    for (const SetName& name : set_names()) {
      if (batches.samples(name.set) == 0) continue;
      const nn::Metrics metrics = metrics_of(unit, record.sums[name.set], batches.samples_in(epoch, name.set));
      entry[name.key + "loss"] = float_json(metrics.loss);
      if (metrics.accuracy) entry[name.key + "accuracy"] = float_json(*metrics.accuracy);
      if (metrics.psnr) entry[name.key + "psnr"] = float_json(*metrics.psnr);
    }
  }
  return epochs;
}

std::string summary_of(const Json& result) {
  std::string text;
  const auto row = [&](std::string_view label, const std::string& value) {
    text += fmt::format("{:<13}{}\n", label, value);
  };
  row("Net", result.at("unit").at("net").get<std::string>());
  row("Status", result.at("status") == "done"
                    ? "done"
                    : fmt::format("diverged at step {}: a value was not finite. Try a lower rate, or scale the data",
                                  natural_in(result.at("diverged_step"))));
  const Json& epochs = result.at("epochs");
  row("Epochs", std::to_string(epochs.size()));
  for (const SetName& name : set_names()) {
    const auto metric = [&](const std::string& key) -> std::optional<float> {
      if (epochs.empty() || !epochs.back().contains(name.key + key)) return std::nullopt;
      return epochs.back().at(name.key + key).get<float>();
    };
    if (const auto loss = metric("loss"))
      row(name.title, metrics_text(nn::Metrics{*loss, metric("accuracy"), metric("psnr")}));
  }
  row("Model", "SHA-256 " + result.at("model").get<std::string>());
  return text;
}

}  // namespace burro::train
