// A sweep whose settings a swarm chooses, a generation at a time.
#pragma once

#include "server/campaigns/sweep/swarm.h"
#include "server/campaigns/sweep/sweep_config.h"

namespace burro::server {

// The row's progress holds the `generations` so far, each a list of every particle's runs, and their `costs`. The costs
// are stored, so a late result cannot redirect the swarm.
struct Generations {
  const CampaignRow& row;

  [[nodiscard]] bool exist() const { return row.progress.contains("generations"); }
  [[nodiscard]] std::uint64_t made() const { return row.progress.at("generations").size(); }
  [[nodiscard]] std::uint64_t wanted() const { return SweepConfig::parse(row.description).generations; }
  [[nodiscard]] bool has_more() const { return exist() && made() < wanted(); }

  [[nodiscard]] std::vector<Json> next_settings(const SweepConfig& config) const {
    Swarm swarm{config.particles, config.swarm.size(), config.seed};
    for (const Json& costs : row.progress.at("costs")) swarm.move(costs);
    std::vector<Json> settings;
    for (std::size_t i = 0; i < config.particles; ++i) settings.push_back(setting_at(config.swarm, swarm.position(i)));
    return settings;
  }

  // Returns each particle's mean cost over its runs.
  [[nodiscard]] std::vector<double> last_costs(const std::vector<UnitRow>& runs, const std::string& measure) const {
    std::map<std::int64_t, double> by_run;
    for (const UnitRow& run : runs) {
      if (run.summary.at("status") == "done") by_run[run.number] = cost_of(run, measure);
    }
    std::vector<double> costs;
    for (const Json& numbers : row.progress.at("generations").back()) {
      double sum = 0;
      for (const Json& number : numbers) sum += by_run.try_emplace(number, INFINITY).first->second;
      costs.push_back(std::min(sum / static_cast<double>(numbers.size()), Swarm::kNoScore));
    }
    return costs;
  }

  void require_only_more(const Json& description) const {
    if (!differ_only_in_policy(description, row.description, {"generations"}) ||
        SweepConfig::parse(description).generations < made())
      throw InputError{R"(a swarm can only be given more "generations"; add another campaign for any other change)"};
  }

  void add_to(Overview& overview) const {
    const double share = static_cast<double>(made()) / static_cast<double>(wanted());
    overview.fraction *= share;
    overview.fraction_in = [share, in_made = overview.fraction_in](const UnitRow& unit) {
      return share * in_made(unit);
    };
    overview.facts["generation"] = made();
    overview.tables.front().rows.push_back({"Generation", fmt::format("{} of {}", made(), wanted())});
  }
};

}  // namespace burro::server
