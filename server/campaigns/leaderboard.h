// A sweep's finished units, ranked by one metric of their last epoch.
#pragma once

#include "server/campaigns/campaign.h"

namespace burro::server {

// Lower costs are better. A unit that has diverged or has no result costs infinity.
double cost_of(const UnitRow& unit, const std::string& measure);

// Formats a setting as in "net 64n-relu-10n, optimizer.rate 0.001".
std::string setting_text(const Json& setting);

class Leaderboard {
 public:
  // Ranks by the mean over a setting's seeds, and then by the unit's own metric. The earlier unit wins a tie.
  Leaderboard(std::vector<UnitRow> finished, std::string measure);

  // Returns the best `count` units that did not diverge.
  [[nodiscard]] std::vector<UnitRow> leaders(std::size_t count) const;
  [[nodiscard]] Table table(std::size_t rows) const;
  [[nodiscard]] Json json(std::size_t rows) const;

 private:
  [[nodiscard]] double mean_cost(const UnitRow& unit) const;
  // Averages the units that differ only in their seed. Returns nothing if one has diverged, or there is only one.
  [[nodiscard]] std::optional<double> mean_over_seeds(const UnitRow& unit) const;

  std::vector<UnitRow> ranked_;
  std::string measure_;
  std::map<std::string, std::vector<double>> costs_by_setting_;
};

}  // namespace burro::server
