// A sweep's finished units, ranked by one metric of the epoch whose model they keep.
#pragma once

#include "server/campaigns/campaign.h"

namespace burro::server {

// Lower costs are better. A unit that has diverged or has no result costs infinity.
double cost_of(const UnitRow& unit, const std::string& measure);

// It is the same for the runs of one setting, which differ in their seeds and folds.
std::string key_of_setting(Json setting);

// Formats a setting as in "net 64n-relu-10n, optimizer.rate 0.001".
std::string setting_text(const Json& setting);

class Leaderboard {
 public:
  // Ranks by the epochs reached, by the mean over a setting's runs, and then by the unit's own metric. The earlier unit
  // wins a tie. While some folds are out, the settings that have more of theirs come first.
  Leaderboard(std::vector<UnitRow> finished, std::string measure);

  // Returns the best `count` units that did not diverge.
  [[nodiscard]] std::vector<UnitRow> leaders(std::size_t count) const;
  [[nodiscard]] Table table(std::size_t rows) const;
  [[nodiscard]] Json json(std::size_t rows) const;
  // Each setting's mean, over the keys that took several numbers. Nothing with fewer than two, or if all diverged.
  [[nodiscard]] std::optional<Surface> surface() const;
  [[nodiscard]] bool has_best_epochs() const { return has_in_summaries("best_epoch"); }

 private:
  struct Columns {
    bool has_means = false;
    std::set<std::string> keys;       // of the settings
    std::set<std::string> metrics;    // but for the measure
    std::vector<std::string> counts;  // of epochs, by their keys in a summary
  };
  [[nodiscard]] Columns columns() const;
  [[nodiscard]] std::vector<std::string> cells_of(std::size_t rank, const Columns& columns) const;
  [[nodiscard]] bool has_in_summaries(const char* key) const;
  [[nodiscard]] double mean_cost(const UnitRow& unit) const;
  struct Average {
    double mean = 0;
    double spread = 0;  // the sample's standard deviation
  };
  // Of the units that differ only in their seed and fold. Returns nothing if one has diverged, or there is only one.
  [[nodiscard]] std::optional<Average> average_of(const UnitRow& unit) const;
  [[nodiscard]] const char* name_of_mean() const { return has_folds_ ? "mean_over_folds" : "mean_over_seeds"; }

  std::vector<UnitRow> ranked_;
  std::string measure_;
  bool has_folds_;
  std::map<std::string, std::vector<double>> costs_by_setting_;
};

}  // namespace burro::server
