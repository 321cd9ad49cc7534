// One training unit, tried with many settings. A run is one setting with one seed and one fold, trained to its end.
#pragma once

#include "server/campaigns/sweep/generations.h"
#include "server/campaigns/sweep/leaderboard.h"
#include "server/campaigns/training/stored_units.h"

namespace burro::server {

// Each run is one unit. The row's progress holds the `edition`, the `measure` and the stored `files`, by their names in
// the description. A sweep that is `sharing_holdout` holds out the same samples with every seed.
class SweepCampaign : public TrainingCampaign {
 public:
  using TrainingCampaign::TrainingCampaign;

  void adopt(Json description, const std::filesystem::path& base) final;
  void make_units(std::int64_t wanted, const std::optional<std::string>& queue) override;
  [[nodiscard]] bool has_more_units() const override { return generations().has_more(); }
  [[nodiscard]] Overview overview() const final;
  [[nodiscard]] std::vector<Chart> charts() const final;
  [[nodiscard]] std::optional<Surface> surface() const final { return Leaderboard{runs(), measure()}.surface(); }
  [[nodiscard]] ExportedFiles files_of_answer() const final;

 protected:
  // Makes a parsed run its own first leg, and returns the label of its legs. A run without legs has none.
  virtual Json plan_legs(const SweepConfig& /*config*/, StoredUnits& /*units*/, TrainUnit& /*run*/) { return {}; }
  [[nodiscard]] virtual UnitRow first_unit(const StoredUnits::Made& run, const Json& /*plan*/) const { return run.row; }
  // Each run that has a result, as a unit.
  [[nodiscard]] virtual std::vector<UnitRow> runs() const { return ledger_.units(row_.id, UnitState::kDone); }
  [[nodiscard]] virtual Json result_of(const UnitRow& run) const;
  virtual void add_progress(Overview& overview) const;
  [[nodiscard]] std::string measure() const { return row_.progress.at("measure"); }

 private:
  [[nodiscard]] Generations generations() const { return {row_}; }
  [[nodiscard]] StoredUnits units_at(const std::filesystem::path& base) const;
  UnitRow checked_unit(const SweepConfig& config, StoredUnits& units, const Json& setting, std::int64_t number);
  Json add_runs(const SweepConfig& config, StoredUnits& units, const std::vector<Json>& settings, bool skips_unsound);
  void add_generation(const SweepConfig& config, StoredUnits& units);
};

}  // namespace burro::server
