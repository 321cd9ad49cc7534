// The campaign database. docs/formats.md has its tables, and docs/queues.md the life of a unit.
#pragma once

#include <array>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <nlohmann/json.hpp>
#include <optional>
#include <set>

#include "server/claims.h"
#include "worker/run/unit.h"

namespace burro::server {

// The ledger stores the numeric values of these two enums, so their order must not change.
enum class CampaignState : std::uint8_t { kRunning, kPaused, kCancelled };
enum class UnitState : std::uint8_t { kWaiting, kIssuing, kIssued, kAuditing, kDone, kFailed, kCancelled };
inline constexpr std::array<std::string_view, 7> kUnitStateNames{"waiting", "issuing", "issued",   "auditing",
                                                                 "done",    "failed",  "cancelled"};
inline constexpr std::array kStatesOtherThanDone{UnitState::kWaiting,  UnitState::kIssuing, UnitState::kIssued,
                                                 UnitState::kAuditing, UnitState::kFailed,  UnitState::kCancelled};

struct CampaignRow {
  std::int64_t id = 0;
  std::string name;
  CampaignState state = CampaignState::kRunning;
  Json description;                // as from parse_exact_json()
  Json progress = Json::object();  // belongs to its kind
  bool has_sticky_files = false;   // on the server and on volunteers' disks
  std::int64_t advanced = 0;       // when its first open unit last changed; only note_advance() stores this
  bool has_stale_jobs = false;     // its unsent jobs were made before a change to its state or its policy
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
  std::string problem;          // the latest
  std::string queue;            // the ending of its app's name, which says what devices may take it
  std::int64_t out_since = 0;   // when the last of its copies was sent, if it is among the first open units; else 0
  std::int64_t finished = 0;    // in seconds since 1970, or 0
  std::int64_t turnaround = 0;  // the seconds that the slowest of its volunteers had it, or 0
  std::int64_t audited = 0;     // the segments of its result that were searched again here
  bool is_withdrawn = false;    // it had a result, which was taken out of the answer

  [[nodiscard]] bool has_result() const { return state == UnitState::kDone || state == UnitState::kAuditing; }
};

// As much of a unit's row as tells which jobs are its own.
struct UnitKey {
  std::int64_t number = 0;
  std::string digest;
  std::int64_t least_serial = 0;
};

struct UnitCounts {
  std::array<std::int64_t, kUnitStateNames.size()> by_state{};

  std::int64_t operator[](UnitState state) const { return by_state.at(static_cast<std::size_t>(state)); }
  [[nodiscard]] std::int64_t total() const;
};

// A Ledger is one connection, for use by one thread at a time. Trouble with the file throws a DiskError.
class Ledger {
 public:
  static constexpr int kVersion = 3;
  static constexpr std::int64_t kAll = -1;

  // Creates the file if it is missing. One of an earlier version must be upgraded before any other call.
  explicit Ledger(const std::filesystem::path& path);
  ~Ledger();

  void create_tables();
  // All of `change` happens or none, and no other writer comes between its reads and writes. Calls may be nested.
  void transact(const std::function<void()>& change);
  [[nodiscard]] SqliteFile& file() const { return *file_; }
  [[nodiscard]] Volunteers volunteers() const { return Volunteers{*file_}; }
  [[nodiscard]] Claims claims() const { return Claims{*file_}; }

  [[nodiscard]] std::vector<CampaignRow> campaigns() const;
  [[nodiscard]] std::optional<CampaignRow> campaign(const std::string& name) const;
  // Gives a new row its id.
  void save(CampaignRow& row);
  void note_advance(std::int64_t campaign);
  void remove(std::int64_t campaign);

  [[nodiscard]] std::optional<UnitRow> unit(std::int64_t campaign, std::int64_t number) const;
  // In the order of their numbers.
  [[nodiscard]] std::vector<UnitRow> units(std::int64_t campaign, UnitState state, std::int64_t limit = kAll) const;
  [[nodiscard]] std::vector<UnitKey> keys(std::int64_t campaign, UnitState state) const;
  [[nodiscard]] std::vector<UnitRow> waiting_units(std::int64_t campaign, const std::string& queue,
                                                   std::int64_t limit) const;
  [[nodiscard]] std::set<std::string> queues_with_waiting_units(std::int64_t campaign) const;
  // The latest comes first.
  [[nodiscard]] std::vector<UnitRow> recently_finished(std::int64_t campaign, std::int64_t limit) const;
  // The first unit that is waiting, with BOINC or to be audited.
  [[nodiscard]] std::optional<UnitRow> first_open_unit(std::int64_t campaign) const;
  // For each user with results that wait for an audit, the first such unit. User 0 has those without volunteers.
  [[nodiscard]] std::map<std::int64_t, std::int64_t> first_to_audit_by_user(std::int64_t campaign) const;
  void for_each_unit(std::int64_t campaign, const std::function<void(const UnitRow&)>& visit) const;
  // Those with a number from `first` to `last`.
  [[nodiscard]] std::vector<UnitRow> units_between(std::int64_t campaign, std::int64_t first, std::int64_t last) const;
  void remove_units_between(std::int64_t campaign, std::int64_t first, std::int64_t last);
  // Among the units whose numbers have the same quotient by `block`, the one with the highest.
  [[nodiscard]] std::vector<UnitRow> last_of_each_block(std::int64_t campaign, std::int64_t block) const;
  [[nodiscard]] std::int64_t last_number(std::int64_t campaign) const;
  // Counting takes time in proportion to the units counted.
  [[nodiscard]] std::int64_t count(std::int64_t campaign, UnitState state) const;
  [[nodiscard]] std::int64_t count_withdrawn(std::int64_t campaign) const;
  [[nodiscard]] UnitCounts counts(std::int64_t campaign) const;
  void save(const UnitRow& row);
  // Clears the row for the caller to save. The unit's jobs so far no longer count, because the assimilator may be
  // called with the same result again.
  void forget_result(UnitRow& unit) const;

 private:
  void put(const CampaignRow& row);

  std::unique_ptr<SqliteFile> file_;
};

}  // namespace burro::server
