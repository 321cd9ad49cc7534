// What all Collatz ranges share, be their units intervals of starts or parts of the residues: units are cut as they are
// needed, in one size or two, and merged in the order of their numbers.
#pragma once

#include <variant>

#include "server/campaigns/campaign.h"
#include "workunits/collatz_unit.h"
#include "workunits/verify_unit.h"

namespace burro::server {

inline BigInt big_in(const Json& object, const std::string& key) { return BigInt{object.at(key).get<std::string>()}; }

// The row's progress holds `merged`, the number of units whose totals and `unresolved` starts it has taken in.
class RangeCampaign : public Campaign {
 public:
  using Campaign::Campaign;

  [[nodiscard]] const Kind& kind() const final;

  void make_units(std::int64_t wanted, const std::optional<std::string>& queue) final;
  void make_certain_units(const std::function<bool(const std::string&)>& was_made) final;
  [[nodiscard]] std::string queue_of(const UnitRow& unit) const override;
  [[nodiscard]] std::string queue_to_hurry(const UnitRow& unit) const final;
  [[nodiscard]] std::set<std::string> queues() const final;
  [[nodiscard]] std::optional<AuditTrial> try_audit(const Target& target) const final;
  bool merge_finished_units(std::int64_t most) final;

 protected:
  enum class Size : std::uint8_t { kFull, kForCpus };
  using RangeUnit = std::variant<CollatzUnit, VerifyUnit>;

  // A record or a candidate, and the unit that holds it.
  struct Find {
    std::string start;
    std::int64_t unit = 0;
  };

  // If so, the full units are for GPUs.
  [[nodiscard]] virtual bool has_units_for_cpus() const = 0;
  [[nodiscard]] virtual bool is_for_cpus(const UnitRow& unit) const = 0;
  [[nodiscard]] virtual UnitRow next_unit(Size size) const = 0;
  // Takes a row of next_unit(), with any that must be made with it, and returns their number.
  virtual std::int64_t add(const UnitRow& unit) = 0;
  // Adds a finished unit to the progress, but for its unresolved starts.
  virtual void merge(const UnitRow& unit) = 0;
  [[nodiscard]] virtual RangeUnit first_full_unit() const = 0;

  // The row of the campaign's next unit.
  [[nodiscard]] UnitRow row_for(const RangeUnit& unit, Json label) const;
  [[nodiscard]] std::int64_t merged() const { return row_.progress.at("merged"); }
  void for_each_unfinished_unit(const std::function<void(const UnitRow&)>& visit) const;

  // An entry for each find and each volunteer who returned it, the earliest first.
  [[nodiscard]] Json finders_of(const std::vector<Find>& finds) const;
  void add_finders(Table& table, const std::vector<Find>& finds) const;
  // Adds finders.csv, unless nobody is known.
  void add_finders(ExportedFiles& files, const std::vector<Find>& finds) const;

 private:
  // The units that may come next, one of each size.
  [[nodiscard]] std::vector<UnitRow> next_units() const;
};

std::unique_ptr<Campaign> campaign_of_intervals(Ledger& ledger, CampaignRow row, CampaignFolder folder);
std::unique_ptr<Campaign> campaign_of_parts(Ledger& ledger, CampaignRow row, CampaignFolder folder);

}  // namespace burro::server
