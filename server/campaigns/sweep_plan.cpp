#include "server/campaigns/sweep_plan.h"

#include <fmt/core.h>

#include "server/campaigns/campaign.h"
#include "support/errors.h"
#include "support/text.h"
#include "workunits/fields.h"

namespace burro::server {
namespace {

std::vector<Json> parse_seeds(const Json& description) {
  const Json* given = find_field(description, "seeds");
  if (given != nullptr && given->is_array()) return *given;
  std::vector<Json> seeds(count_field(description, "seeds", 1, kMaxSweepUnits).value_or(0));
  for (std::uint64_t number = 0; Json & seed : seeds) seed = ++number;
  return seeds;
}

void require_few_enough(double settings, const SweepPlan& plan) {
  const double units = settings * static_cast<double>(std::max<std::size_t>(plan.seeds.size(), 1));
  if (units <= kMaxSweepUnits) return;
  throw InputError{fmt::format("the sweep has {} units, and the limit is {}", format_magnitude(units), kMaxSweepUnits)};
}

void parse_swarm(const Json& description, SweepPlan& plan) {
  for (const char* key : {"grid", "random", "trials"}) {
    if (find_field(description, key) != nullptr) throw InputError{fmt::format(R"("swarm" cannot go with "{}")", key)};
  }
  for (const Dimension& dimension : plan.swarm) {
    if (dimension.choices.empty()) continue;
    throw InputError{fmt::format(R"("swarm": {} needs a span, as in {{"from": 0, "to": 1}})", excerpt(dimension.key))};
  }
  plan.particles = count_field(description, "particles", 2, kMaxSweepUnits).value_or(12);
  plan.generations = count_field(description, "generations", 1, kMaxSweepUnits).value_or(10);
  require_few_enough(static_cast<double>(plan.particles * plan.generations), plan);
}

void parse_settings(const Json& description, SweepPlan& plan) {
  for (const char* key : {"particles", "generations"}) {
    if (find_field(description, key) != nullptr) throw InputError{fmt::format(R"("{}" needs a "swarm")", key)};
  }
  const std::vector<Json> grid = grid_settings(parse_dimensions(description, "grid"));
  const std::vector<Dimension> random = parse_dimensions(description, "random");
  const std::optional<std::uint64_t> trials = count_field(description, "trials", 1, kMaxSweepUnits);
  if (trials.has_value() == random.empty()) throw InputError{R"("random" and "trials" go together)"};
  require_few_enough(static_cast<double>(grid.size() * trials.value_or(1)), plan);
  for (const Dimension& dimension : random) {
    if (!grid.front().contains(dimension.key)) continue;
    throw InputError{fmt::format(R"({} is both in "grid" and in "random")", excerpt(dimension.key))};
  }
  for (const Json& drawn : random_settings(random, trials.value_or(1), plan.seed)) {
    for (const Json& point : grid) plan.settings.emplace_back(point).update(drawn);
  }
}

}  // namespace

SweepPlan SweepPlan::parse(const Json& description) {
  require_campaign_keys(description, {"unit", "grid", "random", "trials", "swarm", "particles", "generations", "seeds",
                                      "seed", "measure"});
  if (Policy::parse(description).copies < 2) {
    throw InputError{R"(a sweep needs two "copies" or more: only a second run can prove a training result)"};
  }
  const Json* unit = find_field(description, "unit");
  if (unit == nullptr || !unit->is_object())
    throw InputError{R"("unit" must be a training unit, or the name of its file)"};
  SweepPlan plan;
  plan.unit = *unit;
  plan.measure = lower_case(trimmed(text_field(description, "measure").value_or("")));
  plan.seeds = parse_seeds(description);
  plan.seed = count_field(description, "seed", 0, std::numeric_limits<std::uint64_t>::max()).value_or(0);
  plan.swarm = parse_dimensions(description, "swarm");
  (plan.swarm.empty() ? parse_settings : parse_swarm)(description, plan);
  Json& data = plan.unit["data"];
  if (data.is_object() && (plan.measure.empty() || plan.measure.starts_with("holdout"))) data.emplace("holdout", "0.1");
  return plan;
}

std::vector<Json> SweepPlan::with_each_seed(const Json& setting) const {
  std::vector<Json> all(std::max<std::size_t>(seeds.size(), 1), setting);
  for (std::size_t i = 0; i < seeds.size(); ++i) all[i]["seed"] = seeds[i];
  return all;
}

}  // namespace burro::server
