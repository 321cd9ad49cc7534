// A range with the goal `verify`. Each unit is a part of the whole range's residues, so nothing is settled until all
// are in. parts.cpp makes and merges the units, and parts_answer.cpp shows what they have found.
#pragma once

#include "server/campaigns/range/range_campaign.h"
#include "server/campaigns/range/verification.h"

namespace burro::server {

// The row's progress holds:
//   `parts`, `cpu_parts`      the sizes, which must not change with a later release's idea of a device's speed
//   `made`                    how many of the `parts` are in units
//   `min_glide`, `min_rise`   the highest thresholds that a unit may have had
//   `glides`, `peaks`         the candidates of all finished units, each with its `unit`
//   `total_excess`, `found`, `expected`   sums over the merged units; the last two count long glides
class PartsCampaign final : public RangeCampaign {
 public:
  using RangeCampaign::RangeCampaign;

  [[nodiscard]] Policy policy() const override { return config().policy; }
  void adopt(Json description, const std::filesystem::path& base) override;
  [[nodiscard]] bool has_more_units() const override { return made() < config().parts; }
  [[nodiscard]] std::string queue_of(const UnitRow& unit) const override;

  [[nodiscard]] Json summary_of(const Json& result) const override;
  [[nodiscard]] std::optional<Finds> finds_in(const Json& result) const override;
  [[nodiscard]] bool holds_record(const Json& result) const override;
  void note_done(const UnitRow& unit) override;
  void unmerge() override;

  [[nodiscard]] Overview overview() const override;
  [[nodiscard]] std::vector<Chart> charts() const override;
  [[nodiscard]] ExportedFiles files_of_answer() const override;
  [[nodiscard]] StreamedFiles tables_of_units() const override;

 private:
  [[nodiscard]] bool has_units_for_cpus() const override { return config().cpu_parts.has_value(); }
  [[nodiscard]] bool is_for_cpus(const UnitRow& unit) const override { return unit.label.at("is_cut"); }
  [[nodiscard]] UnitRow next_unit(Size size) const override;
  std::int64_t add(const UnitRow& unit) override;
  void merge(const UnitRow& unit) override;
  [[nodiscard]] RangeUnit first_full_unit() const override { return config().unit(1, config().parts); }

  [[nodiscard]] const PartsConfig& config() const;
  [[nodiscard]] std::uint64_t made() const { return row_.progress.at("made"); }
  [[nodiscard]] UnitRow row_of_part(std::uint64_t part, std::uint64_t of) const;
  void resize(const PartsConfig& next);
  void take_candidates(const UnitRow& unit);

  [[nodiscard]] Verification verification() const;
  [[nodiscard]] Json answer() const;
  // The records and candidates of one list, the best first; and those of both.
  [[nodiscard]] std::vector<Find> finds_of(const Listing& listing) const;
  [[nodiscard]] std::vector<Find> finds() const;
  void write_units(const ByteSink& sink) const;
  void write_listed(const Listing& listing, const ByteSink& sink) const;

  mutable std::optional<PartsConfig> config_;  // parsed when it is first needed
};

}  // namespace burro::server
