// What the kinds of campaign have in common. kinds.h lists them.
#pragma once

#include "server/campaigns/campaign_roles.h"
#include "server/campaigns/policy.h"
#include "workunits/train/weights/starting_model.h"

namespace burro::server {

// Refuses any key that is neither in `keys` nor common to all campaigns.
void require_campaign_keys(const Json& description, std::vector<std::string_view> keys);

// Whether the value of "device" is a number, and no name.
bool is_rate(const Json& device);

// Whether two descriptions differ in nothing but their names, their policies and these keys.
bool differ_only_in_policy(Json one, Json other, const std::vector<std::string>& other_keys = {});

// The state that a leg starts from. The leg's label names it.
struct StartingState {
  std::string digest;  // of the file
  std::string key;     // under which the store has it, as the output model.safetensors

  static std::optional<StartingState> of(const UnitRow& unit);
  void put_into(Json& label) const { label["starting_state"] = {{"digest", digest}, {"key", key}}; }
  [[nodiscard]] std::string file_name() const;
};

// Where a campaign's files are.
struct CampaignFolder {
  std::filesystem::path root;

  [[nodiscard]] std::filesystem::path data() const { return root / "data"; }
  [[nodiscard]] std::filesystem::path work() const { return root / "work"; }
  [[nodiscard]] std::filesystem::path results() const { return root / "results.sqlite"; }
};

// A Campaign reflects its row as it was read. A call that changes it must run in the same transaction as that read.
class Campaign : public UnitSource, public ResultMerger, public ResultEvidence, public CampaignAnswer {
 public:
  Campaign(Ledger& ledger, CampaignRow row, CampaignFolder folder)
      : ledger_{ledger}, row_{std::move(row)}, folder_{std::move(folder)}, results_{folder_.results()} {}

  [[nodiscard]] const CampaignRow& row() const { return row_; }
  [[nodiscard]] const CampaignFolder& folder() const { return folder_; }
  [[nodiscard]] ResultStore& results() const { return results_; }
  [[nodiscard]] virtual Policy policy() const { return Policy::parse(row_.description); }
  [[nodiscard]] virtual const Kind& kind() const = 0;

  // Applies a new or edited campaign file, whose paths are relative to `base`. Throws an InputError.
  virtual void adopt(Json description, const std::filesystem::path& base) = 0;

  [[nodiscard]] std::string queue_of(const UnitRow& unit) const override { return policy().queue_for(unit.needs); }
  [[nodiscard]] std::set<std::string> queues() const override { return ledger_.queues_with_waiting_units(row_.id); }
  [[nodiscard]] ExportedFiles files_of_unit(std::int64_t number) const override;

  // Those of its files that a worker needs.
  [[nodiscard]] virtual std::vector<std::string> files_read_by(const UnitRow& unit) const { return unit.files; }

  [[nodiscard]] std::string bytes_of(const StartingState& state) const;
  // If a waiting leg's state has been deleted, takes back the units that lead to it, and returns true.
  bool go_back_if_state_is_lost(const UnitRow& unit);

  // Erases a unit's result, and puts the unit among the waiting ones.
  void do_again(UnitRow unit) const;

 protected:
  virtual void start_again_before(const UnitRow& /*leg*/) {}
  [[nodiscard]] ExportedFiles files_of(const UnitRow& unit) const;
  [[nodiscard]] std::vector<Contribution> contributions_to(std::int64_t unit) const;
  // Adds a column that names who computed each row's unit, unless nobody is known.
  void add_contributors(Table& table, const std::string& heading, const std::vector<std::int64_t>& units) const;

  Ledger& ledger_;
  CampaignRow row_;
  CampaignFolder folder_;

 private:
  mutable ResultStore results_;
};

}  // namespace burro::server
