#include "server/campaigns/training/unit_metrics.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "nn/graph/layer_type.h"
#include "worker/jobs/train/state/class_scorer.h"
#include "workunits/data/data_options.h"
#include "workunits/result.h"
#include "workunits/train/checks/leaks.h"

namespace burro::server {

// The likeliest next token says little of a language model, so its loss comes first.
UnitMetrics::UnitMetrics(const TrainUnit& unit) : canonical_{unit.canonical().dump()} {
  const nn::Metrics known = unit.loss->metrics({}, 1, unit.target_shape(), unit.loss_options);
  std::vector<std::string> metrics;
  if (known.accuracy) metrics.emplace_back("accuracy");
  if (known.psnr) metrics.emplace_back("psnr");
  metrics.emplace(!unit.edition.is_first && is_language_model(unit) ? metrics.begin() : metrics.end(), "loss");
  for (const auto& [set, is_there] :
       {std::pair{"holdout_", unit.data.has_holdout()}, {"test_", unit.data.test.has_value()}, {"", true}}) {
    for (std::size_t i = 0; is_there && i < metrics.size(); ++i) names_.push_back(set + metrics[i]);
  }
  for (const std::string& score : train::class_score_names(unit)) {
    if (unit.scores_classes && unit.data.has_holdout()) names_.push_back("holdout_" + score);
    if (unit.scores_classes && unit.data.test) names_.push_back("test_" + score);
  }
  for (const nn::Layer& layer : unit.net.layers()) {
    if (!unit.data.train.y && layer.type->traits.word == "noise") test_noise_.push_back(layer.amount);
  }
}

// The parts of the unit on which the meaning of a measure rests: its samples, their targets, and the loss. A text's
// holdout is its end, whatever the context.
Json UnitMetrics::basis_of(const std::string& measure) const {
  const Json unit = Json::parse(canonical_);
  const Json& data = unit.at("data");
  const bool has_targets = data.contains("y");
  const bool is_of_holdout_files = measure.starts_with("holdout") && names_holdout_files(data);
  const std::string prefix = is_of_holdout_files ? "holdout_" : measure.starts_with("test") ? "test_" : "";
  std::vector<std::string> keys{prefix + "text", prefix + "tokens", prefix + (has_targets ? "y" : "x")};
  if (measure.starts_with("holdout")) keys.insert(keys.end(), {"holdout", "holdout_by", "folds", "stratify"});
  if (!measure.ends_with("accuracy") && !is_class_score(measure))
    keys.insert(keys.end(), {has_targets ? "y_scale" : "scale", "y_standardize"});
  Json basis{{"noise", test_noise_}};
  for (const std::string& key : keys) basis[key] = data.value(key, Json{});
  if (measure.starts_with("holdout") && !is_of_holdout_files && !is_cut_from_sequence(data) &&
      data.value("holdout_by", Json{}) != "last")
    basis["holdout_seed"] = data.value("holdout_seed", unit.value("seed", Json(0U)));
  const Json loss = unit.value("loss", Json{});
  if (measure.ends_with("loss")) basis["loss"] = loss;
  if (loss.contains("ignore")) basis["ignore"] = loss.at("ignore");
  return basis;
}

void UnitMetrics::require_like(const UnitMetrics& other, const std::string& measure, Edition edition) const {
  const auto is_no_loss = [](const std::string& name) { return !name.ends_with("loss"); };
  const auto common = std::ranges::find_if(
      names_, [&](const std::string& name) { return is_no_loss(name) && std::ranges::count(other.names_, name) > 0; });
  for (const std::string& key : keys_that_differ(basis_of(measure), other.basis_of(measure))) {
    edition.refuse(fmt::format(
        R"(the runs differ in "{}", so their {} does not measure one thing, and could not rank them; {})", key, measure,
        key == "loss" && common != names_.end() ? fmt::format(R"(say "measure": "{}")", *common)
                                                : "make a sweep for each value"));
  }
}

}  // namespace burro::server
