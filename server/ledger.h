// The campaign database. docs/formats.md has its tables, and docs/operators.md the life of a unit.
#pragma once

#include <array>
#include <filesystem>
#include <functional>
#include <memory>
#include <nlohmann/json.hpp>
#include <optional>

#include "worker/run/unit.h"

namespace SQLite {  // NOLINT(readability-identifier-naming): the library's
class Database;
}

namespace burro::server {

// The ledger stores the numeric values of these two enums, so their order must not change.
enum class CampaignState : std::uint8_t { kRunning, kPaused, kCancelled };
enum class UnitState : std::uint8_t { kWaiting, kIssuing, kIssued, kAuditing, kDone, kFailed, kCancelled };
inline constexpr std::array<std::string_view, 7> kUnitStateNames{"waiting", "issuing", "issued",   "auditing",
                                                                 "done",    "failed",  "cancelled"};

struct CampaignRow {
  std::int64_t id = 0;
  std::string name;
  CampaignState state = CampaignState::kRunning;
  Json description;                // as from parse_exact_json()
  Json progress = Json::object();  // belongs to its kind
  bool has_sticky_files = false;   // on the server and on volunteers' disks
};

struct UnitRow {
  std::int64_t campaign = 0;
  std::int64_t number = 0;  // from 1
  UnitState state = UnitState::kWaiting;
  std::string text;                // of unit.json
  std::string digest;              // of its canonical form
  std::vector<std::string> files;  // in the campaign's data folder
  Needs needs;
  Json label;                     // what sets it apart from the campaign's other units
  Json summary;                   // of its result
  std::int64_t serial = 0;        // of its latest job
  std::int64_t least_serial = 0;  // earlier jobs no longer count
  std::int64_t failures = 0;
  std::int64_t due = 0;  // in seconds since 1970: when its latest job is taken for lost
  std::string problem;   // the latest
};

struct UnitCounts {
  std::array<std::int64_t, kUnitStateNames.size()> by_state{};

  std::int64_t operator[](UnitState state) const { return by_state.at(static_cast<std::size_t>(state)); }
  [[nodiscard]] std::int64_t total() const;
};

// A Ledger is one connection, for use by one thread at a time. Trouble with the file throws a DiskError.
class Ledger {
 public:
  static constexpr int kVersion = 1;
  static constexpr std::int64_t kAll = -1;

  // Creates the file if it is missing.
  explicit Ledger(const std::filesystem::path& path);
  ~Ledger();

  // All of `change` happens or none, and no other writer comes between its reads and writes. Calls may be nested.
  void transact(const std::function<void()>& change);

  [[nodiscard]] std::vector<CampaignRow> campaigns() const;
  [[nodiscard]] std::optional<CampaignRow> campaign(const std::string& name) const;
  // Gives a new row its id.
  void save(CampaignRow& row);

  [[nodiscard]] std::optional<UnitRow> unit(std::int64_t campaign, std::int64_t number) const;
  // Returns the units in this state whose numbers are above `after`, in order.
  [[nodiscard]] std::vector<UnitRow> units(std::int64_t campaign, UnitState state, std::int64_t limit = kAll,
                                           std::int64_t after = 0) const;
  void for_each_unit(std::int64_t campaign, const std::function<void(const UnitRow&)>& visit) const;
  [[nodiscard]] std::int64_t last_number(std::int64_t campaign) const;
  // Counting takes time in proportion to the units counted.
  [[nodiscard]] std::int64_t count(std::int64_t campaign, UnitState state) const;
  [[nodiscard]] UnitCounts counts(std::int64_t campaign) const;
  void save(const UnitRow& row);

 private:
  std::unique_ptr<SQLite::Database> database_;
  bool is_in_transaction_ = false;
};

}  // namespace burro::server
