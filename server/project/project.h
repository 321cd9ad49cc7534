// The campaigns in one project's folder, and every change to them. A crash leaves no change half made.
#pragma once

#include "server/campaigns/campaign.h"

namespace burro::server {

// A checked result, as it is handed in.
struct Delivery {
  Outputs outputs;
  Provenance provenance;
  std::optional<std::int64_t> serial;  // of its job; nothing if it was computed here
};

class Project {
 public:
  static constexpr std::int64_t kMostFailures = 5;
  static constexpr const char* kLedgerName = "campaigns.sqlite";

  enum class IfMissing : std::uint8_t { kRefuse, kCreate };
  enum class Adoption : std::uint8_t { kAdd, kExtend, kEither };
  // A unit is given up only for failures that may be its own, so that no one volunteer can bring that about.
  enum class Blame : std::uint8_t { kUnit, kVolunteer };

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
  // Deletes a campaign and its results. Throws an InputError unless it has ended.
  void remove(const std::string& name);

  // Returns up to `count` waiting units, of one queue or of any, making them if need be. It returns none unless the
  // campaign is running, and none whose result is in the store.
  std::vector<UnitRow> waiting_units(const std::string& name, std::int64_t count,
                                     const std::optional<std::string>& queue = std::nullopt);
  // Puts a unit back among the waiting ones, or among the cancelled ones if its campaign is cancelled.
  void take_back(const Campaign& campaign, UnitRow unit);

  // Keeps the result, unless the unit has one. The result of a unit that the ledger lacks waits in the store.
  void accept(const std::string& name, std::int64_t number, const Delivery& delivery);
  // Accepts every result in the store whose unit is not done, and returns their number.
  std::int64_t accept_stored_results(const std::string& name);
  // A failed job or audit has the unit issued again. Only a unit's latest job counts.
  void note_failed_job(const std::string& name, std::int64_t number, std::int64_t serial, const std::string& problem,
                       Blame blame);
  // For a result that was stored before its audit. The verdict is empty if it passed.
  void note_audit(const std::string& name, std::int64_t number, const std::string& verdict);
  // Stops trusting a user, and takes back each result that nobody else vouches for. Returns their number by campaign.
  std::map<std::string, std::int64_t> distrust(std::int64_t user);
  // Merges all finished units. accept() merges only a few, to keep its transaction short. Call it outside any.
  void merge_finished_units(const std::string& name);

 private:
  void retry_units(const Campaign& campaign);
  std::optional<Provenance> trusted_result(const Campaign& campaign, const std::string& digest);
  bool accept_stored_result(Campaign& campaign, UnitRow unit);
  void save_as_done(Campaign& campaign, UnitRow unit);
  void save_as_failed(const Campaign& campaign, UnitRow unit, const std::string& problem, Blame blame);

  std::filesystem::path root_;
  Ledger ledger_;
};

}  // namespace burro::server
