#include "worker/best_find.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "worker/jobs/collatz/spelling.h"

namespace burro {
namespace {

std::string best_of_search(const Json& result) {
  if (const Json unresolved = result.value("unresolved", Json{}); !unresolved.empty()) {
    return fmt::format("Best find: the path of {} was too long to follow. The project will look into it",
                       unresolved.at(0).get<std::string>());
  }
  const Json best = best_start_in(result);
  if (best.is_null()) return "Best find: every number of this task behaves as the Collatz conjecture says";
  return "Best find: " + feat_of(best);
}

std::string best_of_training(const Json& result) {
  if (result.at("status") == "diverged") return "Best find: these settings do not train, which rules them out";
  const Json& epochs = result.at("epochs");
  if (epochs.empty()) return "Best find: a part of an epoch, which another task carries on";
  const Json& kept = epochs.at(result.value("best_epoch", epochs.size()) - 1);
  for (const auto& [set, samples] : {std::pair{"test_", "test"}, {"holdout_", "held-out"}, {"", "training"}}) {
    if (const Json accuracy = kept.value(set + std::string{"accuracy"}, Json{}); accuracy.is_number())
      return fmt::format("Best find: a net that gets {:.2f}% of the {} samples right", 100 * accuracy.get<double>(),
                         samples);
    if (const Json loss = kept.value(set + std::string{"loss"}, Json{}); loss.is_number())
      return fmt::format("Best find: a net with a loss of {:.4g} on the {} samples", loss.get<double>(), samples);
  }
  return "Best find: a trained net";
}

}  // namespace

// Of the goal `verify`, it is the longest glide.
Json best_start_in(const Json& result) {
  if (result.contains("records")) return result["records"].empty() ? Json{} : result["records"].back();
  Json best;
  for (const Json& listed : result.value("glides", Json{})) {
    if (best.is_null() || collatz::value_in(listed) > collatz::value_in(best)) best = listed;
  }
  return best;
}

std::string feat_of(const Json& record) {
  const std::string start = record.at("start");
  const std::string value = collatz::value_in(record).str();
  if (record.contains("delay")) return fmt::format("{} takes {} steps to reach 1", start, value);
  if (record.contains("glide")) return fmt::format("{} takes {} steps to fall below itself", start, value);
  return fmt::format("{} climbs as high as {}", start, value);
}

std::string best_find_in(const Json& result) {
  return result.contains("epochs") ? best_of_training(result) : best_of_search(result);
}

}  // namespace burro
