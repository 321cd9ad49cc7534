// What the kinds of campaign have in common. kinds.h lists them.
#pragma once

#include <fmt/core.h>

#include <map>

#include "server/ledger.h"
#include "tools/charts/page.h"
#include "workunits/fields.h"

namespace burro::server {

// How a campaign's jobs are sent out and trusted.
struct Policy {
  std::uint64_t copies = 2;
  std::uint64_t audit_segments = 0;
  Seconds deadline = std::chrono::days{7};

  static Policy parse(const Json& description) {
    constexpr std::uint64_t kMostCopies = 5;
    Policy policy;
    policy.copies = count_field(description, "copies", 1, kMostCopies).value_or(policy.copies);
    if (const auto days = float_field(description, "deadline_days", 0.001F, 365)) {
      policy.deadline = Seconds{std::chrono::days{1}} * *days;
    }
    return policy;
  }
};

// Refuses any key that is neither in `keys` nor common to all campaigns.
inline void require_campaign_keys(const Json& description, std::vector<std::string_view> keys) {
  keys.insert(keys.end(), {"kind", "name", "copies", "deadline_days"});
  require_known_keys(description, keys);
}

// Where a campaign's files are.
struct CampaignFolder {
  std::filesystem::path root;

  [[nodiscard]] std::filesystem::path data() const { return root / "data"; }
  [[nodiscard]] std::filesystem::path work() const { return root / "work"; }

  // The outputs of a thousand units share a parent folder.
  [[nodiscard]] std::filesystem::path outputs(std::int64_t number) const {
    return root / "results" / std::to_string(number / 1000) / std::to_string(number);
  }

  // Outputs are kept gzipped.
  [[nodiscard]] ResultFile output(const UnitRow& unit, const Kind& kind, std::string_view name) const {
    const std::vector<std::string> names = kind.outputs();
    return {outputs(unit.number) / fmt::format("{}.gz", name),
            unit.needs.output_bytes.at(std::find(names.begin(), names.end(), name) - names.begin())};
  }
};

struct Overview {
  double fraction = 0;
  Json facts;                 // for `status --json`
  std::vector<Table> tables;  // the first is short
};

// A Campaign reflects its row as it was read. A call that changes it must run in the same transaction as that read.
class Campaign {
 public:
  Campaign(Ledger& ledger, CampaignRow row, CampaignFolder folder)
      : ledger_{ledger}, row_{std::move(row)}, folder_{std::move(folder)} {}
  virtual ~Campaign() = default;

  [[nodiscard]] const CampaignRow& row() const { return row_; }
  [[nodiscard]] const CampaignFolder& folder() const { return folder_; }
  [[nodiscard]] virtual Policy policy() const { return Policy::parse(row_.description); }
  [[nodiscard]] virtual const Kind& kind() const = 0;

  // Applies a new or edited campaign file, whose paths are relative to `base`. Throws an InputError.
  virtual void adopt(Json description, const std::filesystem::path& base) = 0;
  // Adds about `wanted` waiting units, or as many as can be made now.
  virtual void make_units(std::int64_t wanted) = 0;
  [[nodiscard]] virtual bool has_more_units() const = 0;

  // Returns the part of a result that the unit's row keeps.
  [[nodiscard]] virtual Json summary_of(const Json& result) const = 0;
  // Merges up to `most` finished units into the campaign's progress. Returns whether more may be ready.
  virtual bool merge_finished_units(std::int64_t /*most*/) { return false; }

  [[nodiscard]] virtual Overview overview() const = 0;
  [[nodiscard]] virtual std::vector<Chart> charts() const = 0;
  // Returns the contents of the files that `export` writes, by file name.
  [[nodiscard]] virtual std::map<std::string, std::string> exported_files() const = 0;

 protected:
  Ledger& ledger_;
  CampaignRow row_;
  CampaignFolder folder_;
};

}  // namespace burro::server
