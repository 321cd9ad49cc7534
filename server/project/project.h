// The campaigns in one project's folder, and every change to them. Each function is one transaction.
#pragma once

#include "server/campaigns/campaign.h"

namespace burro::server {

// A result and the files that go with it, unzipped, by their names.
using Outputs = std::map<std::string, std::string>;

class Project {
 public:
  static constexpr std::int64_t kMostFailures = 5;

  enum class IfMissing : std::uint8_t { kRefuse, kCreate };
  enum class Adoption : std::uint8_t { kAdd, kExtend, kEither };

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
  // Returns up to `count` waiting units after `after`, making them if need be, or none unless the campaign is running.
  std::vector<UnitRow> waiting_units(const std::string& name, std::int64_t count, std::int64_t after = 0);

  // Keeps a checked result, unless the unit has one. `serial` is its job's, or nothing for one of our own.
  void accept(const std::string& name, std::int64_t number, std::optional<std::int64_t> serial, const Outputs& outputs);
  // A failed job or audit has the unit issued again, unless it has failed too often. Only a unit's latest job counts.
  void note_failed_job(const std::string& name, std::int64_t number, std::int64_t serial, const std::string& problem);
  void note_audit(const std::string& name, std::int64_t number, const std::optional<std::string>& problem);
  // Merges all finished units. accept() merges only a few, to keep its transaction short.
  void merge_finished_units(const std::string& name);

 private:
  void retry_units(std::int64_t campaign);
  void save_as_done(Campaign& campaign, UnitRow unit);
  void save_as_failed(UnitRow unit, const std::string& problem);

  std::filesystem::path root_;
  Ledger ledger_;
};

}  // namespace burro::server
