#include "server/ledger.h"

#include <SQLiteCpp/SQLiteCpp.h>
#include <SQLiteCpp/VariadicBind.h>
#include <fmt/core.h>
#include <sqlite3.h>

#include <numeric>

#include "support/errors.h"
#include "support/files.h"
#include "support/scope_exit.h"
#include "workunits/exact_json.h"

namespace burro::server {
namespace {

constexpr const char* kSchema = R"(
CREATE TABLE campaigns(
  id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE, state INTEGER NOT NULL, description TEXT NOT NULL,
  progress TEXT NOT NULL, has_sticky_files INTEGER NOT NULL);
CREATE TABLE units(
  campaign INTEGER NOT NULL, number INTEGER NOT NULL, state INTEGER NOT NULL, text TEXT NOT NULL, digest TEXT NOT NULL,
  files TEXT NOT NULL, needs TEXT NOT NULL, label TEXT NOT NULL, summary TEXT NOT NULL, serial INTEGER NOT NULL,
  least_serial INTEGER NOT NULL, failures INTEGER NOT NULL, due INTEGER NOT NULL, problem TEXT NOT NULL,
  PRIMARY KEY(campaign, number));
CREATE INDEX units_by_state ON units(campaign, state, number);
)";

template <typename... Values>
SQLite::Statement query(const SQLite::Database& database, const char* text, const Values&... values) {
  SQLite::Statement statement{database, text};
  SQLite::bind(statement, values...);
  return statement;
}

Json json_in(const SQLite::Statement& row, const char* column) {
  return parse_stored_json(row.getColumn(column).getText());
}

CampaignRow campaign_in(const SQLite::Statement& row) {
  return {.id = row.getColumn("id").getInt64(),
          .name = row.getColumn("name").getString(),
          .state = static_cast<CampaignState>(row.getColumn("state").getInt()),
          .description = parse_exact_json(row.getColumn("description").getText()),
          .progress = json_in(row, "progress"),
          .has_sticky_files = row.getColumn("has_sticky_files").getInt() != 0};
}

UnitRow unit_in(const SQLite::Statement& row) {
  const Json needs = json_in(row, "needs");
  return {.campaign = row.getColumn("campaign").getInt64(),
          .number = row.getColumn("number").getInt64(),
          .state = static_cast<UnitState>(row.getColumn("state").getInt()),
          .text = row.getColumn("text").getString(),
          .digest = row.getColumn("digest").getString(),
          .files = json_in(row, "files"),
          .needs = {needs.at("flops"), needs.at("memory"), needs.at("checkpoint"), needs.at("outputs")},
          .label = parse_exact_json(row.getColumn("label").getText()),
          .summary = json_in(row, "summary"),
          .serial = row.getColumn("serial").getInt64(),
          .least_serial = row.getColumn("least_serial").getInt64(),
          .failures = row.getColumn("failures").getInt64(),
          .due = row.getColumn("due").getInt64(),
          .problem = row.getColumn("problem").getString()};
}

// SQLite's own message names no file, and calls most of the system's errors "disk I/O error".
template <typename Action>
auto guarded(const SQLite::Database& database, const Action& action) try {
  return action();
} catch (const SQLite::Exception& error) {
  const int code = error.getErrorCode() & 0xFF;
  const int system_code = code == SQLITE_FULL ? ENOSPC : sqlite3_system_errno(database.getHandle());
  const std::filesystem::path path = database.getFilename();
  if (code != SQLITE_FULL && code != SQLITE_IOERR && code != SQLITE_CANTOPEN)
    throw DiskError{"use", path, error.what()};
  if (system_code != 0) throw DiskError{"use", path, std::error_code{system_code, std::generic_category()}};
  // After a failed commit SQLite has lost the system's error, so a trial write looks for the cause.
  throw DiskError{"use", path, why_not_writable(path.parent_path()).value_or(error.what())};
}

template <typename Row, typename... Values>
std::vector<Row> all_rows(const SQLite::Database& database, Row (*read)(const SQLite::Statement&), const char* text,
                          const Values&... values) {
  return guarded(database, [&] {
    std::vector<Row> rows;
    for (SQLite::Statement statement = query(database, text, values...); statement.executeStep();)
      rows.push_back(read(statement));
    return rows;
  });
}

template <typename Row, typename... Values>
std::optional<Row> first_row(const SQLite::Database& database, Row (*read)(const SQLite::Statement&), const char* text,
                             const Values&... values) {
  return guarded(database, [&] {
    SQLite::Statement statement = query(database, text, values...);
    return statement.executeStep() ? std::optional{read(statement)} : std::nullopt;
  });
}

std::int64_t number_in(const SQLite::Statement& row) { return row.getColumn(0).getInt64(); }

}  // namespace

std::int64_t UnitCounts::total() const { return std::accumulate(by_state.begin(), by_state.end(), std::int64_t{0}); }

Ledger::Ledger(const std::filesystem::path& path) {
  constexpr int kPatienceMs = 600'000;  // adding a large sweep holds the lock for long
  try {
    database_ =
        std::make_unique<SQLite::Database>(path.string(), SQLite::OPEN_READWRITE | SQLite::OPEN_CREATE, kPatienceMs);
  } catch (const SQLite::Exception& error) {
    throw DiskError{"open", path, why_not_writable(path.parent_path()).value_or(error.what())};
  }
  guarded(*database_, [&] { database_->exec("PRAGMA synchronous = FULL"); });
  const auto version = [&] { return first_row(*database_, number_in, "PRAGMA user_version").value(); };
  if (version() == 0) {
    guarded(*database_, [&] { database_->exec("PRAGMA journal_mode = WAL"); });
    transact([&] {
      if (version() == 0) database_->exec(fmt::format("{} PRAGMA user_version = {};", kSchema, kVersion));
    });
  }
  if (version() > kVersion) {
    throw InputError{fmt::format("{} has format {}, and this version of Burro reads format {}. Upgrade Burro",
                                 path.string(), version(), kVersion)};
  }
}

Ledger::~Ledger() = default;

void Ledger::transact(const std::function<void()>& change) {
  if (is_in_transaction_) return change();
  guarded(*database_, [&] {
    SQLite::Transaction transaction{*database_, SQLite::TransactionBehavior::IMMEDIATE};
    is_in_transaction_ = true;
    const ScopeExit leave{[this] { is_in_transaction_ = false; }};
    guarded(*database_, change);  // before the rollback can hide the cause
    transaction.commit();
  });
}

std::vector<CampaignRow> Ledger::campaigns() const {
  return all_rows(*database_, campaign_in, "SELECT * FROM campaigns ORDER BY id");
}

std::optional<CampaignRow> Ledger::campaign(const std::string& name) const {
  return first_row(*database_, campaign_in, "SELECT * FROM campaigns WHERE name = ?", name);
}

void Ledger::save(CampaignRow& row) {
  return guarded(*database_, [&] {
    query(*database_, "REPLACE INTO campaigns VALUES(nullif(?, 0), ?, ?, ?, ?, ?)", row.id, row.name,
          static_cast<int>(row.state), exact_json_text(row.description), row.progress.dump(),
          static_cast<int>(row.has_sticky_files))
        .exec();
    row.id = database_->getLastInsertRowid();
  });
}

std::optional<UnitRow> Ledger::unit(std::int64_t campaign, std::int64_t number) const {
  return first_row(*database_, unit_in, "SELECT * FROM units WHERE campaign = ? AND number = ?", campaign, number);
}

std::vector<UnitRow> Ledger::units(std::int64_t campaign, UnitState state, std::int64_t limit,
                                   std::int64_t after) const {
  return all_rows(*database_, unit_in,
                  "SELECT * FROM units INDEXED BY units_by_state "
                  "WHERE campaign = ? AND state = ? AND number > ? ORDER BY number LIMIT ?",
                  campaign, static_cast<int>(state), after, limit);
}

void Ledger::for_each_unit(std::int64_t campaign, const std::function<void(const UnitRow&)>& visit) const {
  return guarded(*database_, [&] {
    SQLite::Statement statement = query(*database_, "SELECT * FROM units WHERE campaign = ? ORDER BY number", campaign);
    while (statement.executeStep()) visit(unit_in(statement));
  });
}

std::int64_t Ledger::last_number(std::int64_t campaign) const {
  return first_row(*database_, number_in, "SELECT max(number) FROM units WHERE campaign = ?", campaign).value();
}

std::int64_t Ledger::count(std::int64_t campaign, UnitState state) const {
  return first_row(*database_, number_in, "SELECT count(*) FROM units WHERE campaign = ? AND state = ?", campaign,
                   static_cast<int>(state))
      .value();
}

UnitCounts Ledger::counts(std::int64_t campaign) const {
  return guarded(*database_, [&] {
    SQLite::Statement statement =
        query(*database_, "SELECT state, count(*) FROM units WHERE campaign = ? GROUP BY state", campaign);
    UnitCounts counts;
    while (statement.executeStep())
      counts.by_state.at(statement.getColumn(0).getInt()) = statement.getColumn(1).getInt64();
    return counts;
  });
}

void Ledger::save(const UnitRow& row) {
  return guarded(*database_, [&] {
    const Json needs{{"flops", row.needs.flops},
                     {"memory", row.needs.memory_bytes},
                     {"checkpoint", row.needs.checkpoint_bytes},
                     {"outputs", row.needs.output_bytes}};
    query(*database_, "REPLACE INTO units VALUES(?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", row.campaign, row.number,
          static_cast<int>(row.state), row.text, row.digest, Json(row.files).dump(), needs.dump(),
          exact_json_text(row.label), row.summary.dump(), row.serial, row.least_serial, row.failures, row.due,
          row.problem)
        .exec();
  });
}

}  // namespace burro::server
