// The campaigns in one project's folder, and the operator's changes to them. A crash leaves no change half made.
#pragma once

#include "server/campaigns/campaign.h"

namespace burro::server {

class Project {
 public:
  static constexpr std::int64_t kMostFailures = 5;
  static constexpr std::int64_t kMergedInOneTransaction = 5000;
  static constexpr const char* kLedgerName = "campaigns.sqlite";

  enum class IfMissing : std::uint8_t { kRefuse, kCreate };
  enum class Adoption : std::uint8_t { kAdd, kExtend, kEither };
  // A unit is given up only for failures that may be its own, so that no one volunteer can bring that about.
  enum class Blame : std::uint8_t { kUnit, kVolunteer, kNobody };

  // Migrates the campaigns of an earlier version.
  explicit Project(const std::filesystem::path& root, IfMissing if_missing = IfMissing::kRefuse);

  [[nodiscard]] const std::filesystem::path& root() const { return root_; }
  [[nodiscard]] std::filesystem::path folder() const { return root_ / "campaigns"; }
  Ledger& ledger() { return ledger_; }

  // Throws an InputError if there is none of that name.
  std::unique_ptr<Campaign> campaign(const std::string& name);
  std::vector<std::string> campaign_names();
  // A campaign has ended when nothing is left to do, though units may have failed.
  bool has_ended(const Campaign& campaign);

  // Adds or extends the campaign in `file`, and returns its name. Throws an InputError that names the file.
  std::string adopt(const std::filesystem::path& file, Adoption adoption);
  // A campaign that is set running also tries its failed and cancelled units again.
  void set_state(const std::string& name, CampaignState state);
  // `changes` has keys of kPolicyKeys. Throws an InputError if the campaign cannot have them.
  void set_policy(const std::string& name, const Json& changes);
  // Deletes a campaign and its results. Throws an InputError unless it has ended.
  void remove(const std::string& name);

  // Puts a unit back among the waiting ones, or among the cancelled ones if its campaign is cancelled.
  void take_back(const Campaign& campaign, UnitRow unit);
  // A failed job has the unit issued again. Only a unit's latest job counts.
  void note_failed_job(const std::string& name, std::int64_t number, std::int64_t serial, const std::string& problem,
                       Blame blame);
  // Merges all finished units. Accepting a result merges only a few, to keep its transaction short. Call it outside
  // any.
  void merge_finished_units(const std::string& name);

 private:
  void migrate();  // in migration.cpp
  void retry_units(const Campaign& campaign);
  void note_policy_change(const Policy& before, const Campaign& changed);

  std::filesystem::path root_;
  Ledger ledger_;
};

}  // namespace burro::server
