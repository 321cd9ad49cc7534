#include "server/campaigns/sweep/sweep_config.h"

#include <fmt/core.h>

#include "server/campaigns/campaign.h"
#include "server/campaigns/training/stored_units.h"
#include "support/errors.h"
#include "support/text.h"
#include "workunits/data/data_options.h"
#include "workunits/data/holdout/holdout.h"
#include "workunits/fields.h"

namespace burro::server {
namespace {

std::vector<Json> parse_seeds(const Json& description) {
  const Json* given = find_field(description, "seeds");
  if (given != nullptr && given->is_array()) return *given;
  std::vector<Json> seeds(count_field(description, "seeds", 1, kMaxStoredUnits).value_or(0));
  for (std::uint64_t number = 0; Json & seed : seeds) seed = ++number;
  return seeds;
}

void require_few_enough(double settings, const SweepConfig& config) {
  const double units = settings * static_cast<double>(std::max<std::size_t>(config.seeds.size(), 1) *
                                                      std::max<std::uint64_t>(config.folds, 1));
  if (units <= kMaxStoredUnits) return;
  throw InputError{
      fmt::format("the sweep has {} units, and the limit is {}", format_magnitude(units), kMaxStoredUnits)};
}

void parse_swarm(const Json& description, SweepConfig& config) {
  for (const char* key : {"grid", "random", "trials", "halving"}) {
    if (find_field(description, key) != nullptr) throw InputError{fmt::format(R"("swarm" cannot go with "{}")", key)};
  }
  for (const Dimension& dimension : config.swarm) {
    if (dimension.choices.empty()) continue;
    throw InputError{fmt::format(R"("swarm": {} needs a span, as in {{"from": 0, "to": 1}})", excerpt(dimension.key))};
  }
  config.particles = count_field(description, "particles", 2, kMaxStoredUnits).value_or(12);
  config.generations = count_field(description, "generations", 1, kMaxStoredUnits).value_or(10);
  require_few_enough(static_cast<double>(config.particles * config.generations), config);
}

void parse_settings(const Json& description, SweepConfig& config) {
  for (const char* key : {"particles", "generations"}) {
    if (find_field(description, key) != nullptr) throw InputError{fmt::format(R"("{}" needs a "swarm")", key)};
  }
  const std::vector<Json> grid = grid_settings(parse_dimensions(description, "grid"));
  const std::vector<Dimension> random = parse_dimensions(description, "random");
  const std::optional<std::uint64_t> trials = count_field(description, "trials", 1, kMaxStoredUnits);
  if (trials.has_value() == random.empty()) throw InputError{R"("random" and "trials" go together)"};
  require_few_enough(static_cast<double>(grid.size() * trials.value_or(1)), config);
  for (const Dimension& dimension : random) {
    if (!grid.front().contains(dimension.key)) continue;
    throw InputError{fmt::format(R"({} is both in "grid" and in "random")", excerpt(dimension.key))};
  }
  for (const Json& drawn : random_settings(random, trials.value_or(1), config.seed)) {
    for (const Json& point : grid) config.settings.emplace_back(point).update(drawn);
  }
}

}  // namespace

SweepConfig SweepConfig::parse(const Json& description) {
  require_campaign_keys(description, {"unit", "grid", "random", "trials", "swarm", "particles", "generations", "seeds",
                                      "seed", "folds", "measure", "leg_steps", "leg_minutes", "device", "halving"});
  SweepConfig config;
  config.unit = training_unit_of(description);
  config.leg_length = LegLength::parse(description);
  if (const Json* halving = find_field(description, "halving")) config.halving = Halving::parse(*halving);
  config.measure = lower_case(trimmed(text_field(description, "measure").value_or("")));
  if (is_class_score(config.measure)) config.unit["class_scores"] = true;
  config.seeds = parse_seeds(description);
  config.seed = count_field(description, "seed", 0, std::numeric_limits<std::uint64_t>::max()).value_or(0);
  config.folds = count_field(description, "folds", 2, Holdout::kMaxFolds).value_or(0);
  config.swarm = parse_dimensions(description, "swarm");
  (config.swarm.empty() ? parse_settings : parse_swarm)(description, config);
  config.add_holdout_to(config.unit);
  return config;
}

void SweepConfig::add_holdout_to(Json& training_unit) const {
  Json& data = training_unit["data"];
  if (!data.is_object()) return;
  if (folds != 0) {
    data.erase("holdout");
    data["folds"] = folds;
  } else if (!data.contains("folds") && !names_holdout_files(data) &&
             (measure.empty() || measure.starts_with("holdout"))) {
    data.emplace("holdout", "0.1");
  }
}

std::vector<Json> SweepConfig::runs_of(const Json& setting) const {
  const std::size_t parts = std::max<std::size_t>(folds, 1);
  std::vector<Json> all(std::max<std::size_t>(seeds.size(), 1) * parts, setting);
  for (std::size_t i = 0; i < all.size(); ++i) {
    if (!seeds.empty()) all[i]["seed"] = seeds[i / parts];
    if (folds != 0) all[i][kFoldKey] = i % folds + 1;
  }
  return all;
}

}  // namespace burro::server
