// A sweep whose runs are relayed in legs. Leg j of run r is the unit r * 1,000,000 + j, and both count from 1.
//
// What comes next follows from the last leg of each run, and so from results alone. A leg's label has the run's
// `setting`, its digest as `run`, what plan_legs() returns, and the leg's own `after`, `until`, `rung` and starting
// state. The progress has the costs of the `leg` with the least work for its bytes.
#pragma once

#include "server/campaigns/sweep/sweep.h"

namespace burro::server {

class RelayCampaign final : public SweepCampaign {
 public:
  using SweepCampaign::SweepCampaign;

  void make_units(std::int64_t wanted, const std::optional<std::string>& queue) override;
  [[nodiscard]] bool has_more_units() const override { return SweepCampaign::has_more_units() || has_next_legs(); }
  [[nodiscard]] Outputs stored_form(const UnitRow& unit, Outputs outputs) const override;
  void note_done(const UnitRow& unit) override;
  // Removes all legs but the first of each run. Those that still follow from the results are then made again.
  void unmerge() override;
  void log_advice() const override { warn_if_transfer_outweighs_work(row_.progress.at("leg")); }
  // The number of a run gives the files of one `burro run` of it.
  [[nodiscard]] ExportedFiles files_of_unit(std::int64_t number) const override;

 private:
  static constexpr std::int64_t kUnitNumbersPerRun = 1'000'000;

  Json plan_legs(const SweepConfig& config, StoredUnits& units, TrainUnit& run) override;
  [[nodiscard]] UnitRow first_unit(const StoredUnits::Made& run, const Json& plan) const override;
  // Each has its last result. One that has not ended is "running", or "stopped" if halving has left it behind.
  [[nodiscard]] std::vector<UnitRow> runs() const override;
  [[nodiscard]] Json result_of(const UnitRow& run) const override;
  void add_progress(Overview& overview) const override;
  void start_again_before(const UnitRow& leg) override;

  static std::uint64_t count_in(const UnitRow& leg, const char* key) { return natural_in(leg.label.at(key)); }
  static bool is_paused(const UnitRow& leg);
  static std::uint64_t top_rung_of(const std::vector<UnitRow>& legs);
  static UnitRow as_run(UnitRow leg);
  [[nodiscard]] std::optional<Halving> halving() const;
  [[nodiscard]] std::vector<UnitRow> last_legs() const {
    return ledger_.last_of_each_block(row_.id, kUnitNumbersPerRun);
  }
  [[nodiscard]] std::uint64_t end_of_rung(const Json& label, std::uint64_t rung) const;
  [[nodiscard]] bool ends_rung(const UnitRow& leg) const;
  [[nodiscard]] bool are_all_legs_done() const;
  [[nodiscard]] bool has_next_legs() const { return !legs_to_follow().empty(); }
  [[nodiscard]] bool is_over() const { return are_all_legs_done() && !has_next_legs(); }
  [[nodiscard]] std::vector<UnitRow> legs_to_follow() const;
  void make_next_legs() const;
  [[nodiscard]] UnitRow leg_after(const UnitRow& before, const Json& canonical, const std::string& state) const;

  std::optional<std::uint32_t> epochs_of_last_run_;  // that was planned
};

}  // namespace burro::server
