#include "server/ledger.h"

#include <fmt/core.h>

#include <numeric>

#include "server/sqlite_file.h"
#include "workunits/exact_json.h"

namespace burro::server {
namespace {

constexpr const char* kLedgerTables = R"(
CREATE TABLE campaigns(
  id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE, state INTEGER NOT NULL, description TEXT NOT NULL,
  progress TEXT NOT NULL, has_sticky_files INTEGER NOT NULL, advanced INTEGER NOT NULL DEFAULT 0,
  has_stale_jobs INTEGER NOT NULL DEFAULT 0, checksum INTEGER);
CREATE TABLE units(
  campaign INTEGER NOT NULL, number INTEGER NOT NULL, state INTEGER NOT NULL, text TEXT NOT NULL, digest TEXT NOT NULL,
  files TEXT NOT NULL, needs TEXT NOT NULL, label TEXT NOT NULL, summary TEXT NOT NULL, serial INTEGER NOT NULL,
  least_serial INTEGER NOT NULL, failures INTEGER NOT NULL, problem TEXT NOT NULL, queue TEXT NOT NULL DEFAULT '',
  out_since INTEGER NOT NULL DEFAULT 0, finished INTEGER NOT NULL DEFAULT 0, turnaround INTEGER NOT NULL DEFAULT 0,
  audited INTEGER NOT NULL DEFAULT 0, is_withdrawn INTEGER NOT NULL DEFAULT 0, checksum INTEGER,
  PRIMARY KEY(campaign, number));
CREATE INDEX units_by_state ON units(campaign, state, number);
CREATE INDEX waiting_units ON units(campaign, queue, number) WHERE state = 0;
CREATE INDEX finished_units ON units(campaign, finished) WHERE finished > 0;
CREATE INDEX withdrawn_units ON units(campaign) WHERE is_withdrawn;
CREATE TABLE volunteers(
  user INTEGER PRIMARY KEY, name TEXT NOT NULL, shows_hosts INTEGER NOT NULL DEFAULT 0,
  may_export INTEGER NOT NULL DEFAULT 1, refuted INTEGER NOT NULL DEFAULT 0, probation INTEGER NOT NULL DEFAULT 0,
  doubted_until INTEGER NOT NULL DEFAULT 0, is_distrusted INTEGER NOT NULL DEFAULT 0,
  is_banned INTEGER NOT NULL DEFAULT 0, checksum INTEGER);
CREATE TABLE contributions(
  campaign INTEGER NOT NULL, unit INTEGER NOT NULL, user INTEGER NOT NULL, host INTEGER NOT NULL,
  copy INTEGER NOT NULL DEFAULT 0, sent INTEGER NOT NULL, received INTEGER NOT NULL, checksum INTEGER,
  PRIMARY KEY(campaign, unit, user)) WITHOUT ROWID;
CREATE INDEX contributions_by_user ON contributions(user, campaign);
CREATE TABLE claims(
  campaign INTEGER NOT NULL, unit TEXT NOT NULL, user INTEGER NOT NULL, host INTEGER NOT NULL, copy INTEGER NOT NULL,
  sent INTEGER NOT NULL, received INTEGER NOT NULL, result TEXT NOT NULL, is_paid INTEGER NOT NULL, checksum INTEGER,
  PRIMARY KEY(campaign, unit, user, copy)) WITHOUT ROWID;
CREATE TABLE rulings(
  copy INTEGER NOT NULL, user INTEGER NOT NULL, is_valid INTEGER NOT NULL, checksum INTEGER,
  PRIMARY KEY(copy, user)) WITHOUT ROWID;
CREATE TABLE deficits(owner TEXT PRIMARY KEY, deficit TEXT NOT NULL, checksum INTEGER) WITHOUT ROWID;
)";

using Row = SqliteFile::Row;

Json json_in(const Row& row, const char* column) { return parse_stored_json(row.getColumn(column).getText()); }

CampaignRow campaign_in(const Row& row) {
  return {.id = row.getColumn("id").getInt64(),
          .name = row.getColumn("name").getString(),
          .state = static_cast<CampaignState>(row.getColumn("state").getInt()),
          .description = parse_exact_json(row.getColumn("description").getText()),
          .progress = json_in(row, "progress"),
          .has_sticky_files = row.getColumn("has_sticky_files").getInt() != 0,
          .advanced = row.getColumn("advanced").getInt64(),
          .has_stale_jobs = row.getColumn("has_stale_jobs").getInt() != 0};
}

Needs needs_in(const Json& stored) {
  Needs needs{stored.at("flops"),   stored.at("memory"),       stored.at("checkpoint"),
              stored.at("outputs"), stored.at("core_seconds"), stored.at("gpu")};
  if (stored.contains("memory_beside_gpu"))
    needs.memory_beside_gpu_bytes = stored.at("memory_beside_gpu").get<std::uint64_t>();
  return needs;
}

UnitRow unit_in(const Row& row) {
  return {.campaign = row.getColumn("campaign").getInt64(),
          .number = row.getColumn("number").getInt64(),
          .state = static_cast<UnitState>(row.getColumn("state").getInt()),
          .text = row.getColumn("text").getString(),
          .digest = row.getColumn("digest").getString(),
          .files = json_in(row, "files"),
          .needs = needs_in(json_in(row, "needs")),
          .label = parse_exact_json(row.getColumn("label").getText()),
          .summary = json_in(row, "summary"),
          .serial = row.getColumn("serial").getInt64(),
          .least_serial = row.getColumn("least_serial").getInt64(),
          .failures = row.getColumn("failures").getInt64(),
          .problem = row.getColumn("problem").getString(),
          .queue = row.getColumn("queue").getString(),
          .out_since = row.getColumn("out_since").getInt64(),
          .finished = row.getColumn("finished").getInt64(),
          .turnaround = row.getColumn("turnaround").getInt64(),
          .audited = row.getColumn("audited").getInt64(),
          .is_withdrawn = row.getColumn("is_withdrawn").getInt() != 0};
}

UnitKey key_in(const Row& row) {
  return {row.getColumn(0).getInt64(), row.getColumn(1).getString(), row.getColumn(2).getInt64()};
}

}  // namespace

std::int64_t UnitCounts::total() const { return std::accumulate(by_state.begin(), by_state.end(), std::int64_t{0}); }

Ledger::Ledger(const std::filesystem::path& path) : file_{std::make_unique<SqliteFile>(path, kVersion)} {
  file_->share_with_readers();
  if (file_->version() == 0) file_->upgrade_to(kVersion, [&] { create_tables(); });
}

Ledger::~Ledger() = default;

void Ledger::create_tables() { file_->run_script(kLedgerTables); }

void Ledger::transact(const std::function<void()>& change) { file_->transact(change); }

std::vector<CampaignRow> Ledger::campaigns() const {
  return file_->all(campaign_in, "SELECT * FROM campaigns ORDER BY id");
}

std::optional<CampaignRow> Ledger::campaign(const std::string& name) const {
  return file_->one(campaign_in, "SELECT * FROM campaigns WHERE name = ?", name);
}

void Ledger::put(const CampaignRow& row) {
  file_->put("campaigns", row.id, row.name, static_cast<int>(row.state), exact_json_text(row.description),
             row.progress.dump(), row.has_sticky_files, row.advanced, row.has_stale_jobs);
}

void Ledger::save(CampaignRow& row) {
  transact([&] {
    if (row.id == 0) row.id = file_->number("SELECT max(id) FROM campaigns") + 1;
    row.advanced = file_->number("SELECT advanced FROM campaigns WHERE id = ?", row.id);
    put(row);
  });
}

void Ledger::note_advance(std::int64_t campaign) {
  transact([&] {
    CampaignRow row = file_->one(campaign_in, "SELECT * FROM campaigns WHERE id = ?", campaign).value();
    row.advanced = seconds_since_1970();
    put(row);
  });
}

void Ledger::remove(std::int64_t campaign) {
  transact([&] {
    for (const char* table : {"units", "contributions", "claims"})
      file_->run(fmt::format("DELETE FROM {} WHERE campaign = ?", table), campaign);
    file_->run("DELETE FROM campaigns WHERE id = ?", campaign);
  });
}

std::optional<UnitRow> Ledger::unit(std::int64_t campaign, std::int64_t number) const {
  return file_->one(unit_in, "SELECT * FROM units WHERE campaign = ? AND number = ?", campaign, number);
}

std::vector<UnitRow> Ledger::units(std::int64_t campaign, UnitState state, std::int64_t limit) const {
  return file_->all(unit_in,
                    "SELECT * FROM units INDEXED BY units_by_state "
                    "WHERE campaign = ? AND state = ? ORDER BY number LIMIT ?",
                    campaign, static_cast<int>(state), limit);
}

std::vector<UnitKey> Ledger::keys(std::int64_t campaign, UnitState state) const {
  return file_->all(key_in,
                    "SELECT number, digest, least_serial FROM units INDEXED BY units_by_state "
                    "WHERE campaign = ? AND state = ? ORDER BY number",
                    campaign, static_cast<int>(state));
}

std::vector<UnitRow> Ledger::waiting_units(std::int64_t campaign, const std::string& queue, std::int64_t limit) const {
  return file_->all(unit_in,
                    "SELECT * FROM units INDEXED BY waiting_units "
                    "WHERE campaign = ? AND state = 0 AND queue = ? ORDER BY number LIMIT ?",
                    campaign, queue, limit);
}

std::set<std::string> Ledger::queues_with_waiting_units(std::int64_t campaign) const {
  const std::vector queues = file_->all(
      SqliteFile::text_in, "SELECT DISTINCT queue FROM units INDEXED BY waiting_units WHERE campaign = ? AND state = 0",
      campaign);
  return {queues.begin(), queues.end()};
}

std::vector<UnitRow> Ledger::recently_finished(std::int64_t campaign, std::int64_t limit) const {
  return file_->all(unit_in,
                    "SELECT * FROM units INDEXED BY finished_units "
                    "WHERE campaign = ? AND finished > 0 ORDER BY finished DESC LIMIT ?",
                    campaign, limit);
}

std::optional<UnitRow> Ledger::first_open_unit(std::int64_t campaign) const {
  std::optional<UnitRow> first;
  for (const UnitState state : {UnitState::kWaiting, UnitState::kIssuing, UnitState::kIssued, UnitState::kAuditing}) {
    for (const UnitRow& unit : units(campaign, state, 1)) {
      if (!first || unit.number < first->number) first = unit;
    }
  }
  return first;
}

std::map<std::int64_t, std::int64_t> Ledger::first_to_audit_by_user(std::int64_t campaign) const {
  std::map<std::int64_t, std::int64_t> firsts;
  file_->for_each([&](const Row& row) { firsts[row.getColumn(0).getInt64()] = row.getColumn(1).getInt64(); }, R"(
SELECT c.user, min(u.number) FROM units u INDEXED BY units_by_state
LEFT JOIN contributions c ON c.campaign = u.campaign AND c.unit = u.number
WHERE u.campaign = ? AND u.state = ? GROUP BY c.user)",
                  campaign, static_cast<int>(UnitState::kAuditing));
  return firsts;
}

void Ledger::for_each_unit(std::int64_t campaign, const std::function<void(const UnitRow&)>& visit) const {
  file_->for_each([&](const Row& row) { visit(unit_in(row)); },
                  "SELECT * FROM units WHERE campaign = ? ORDER BY number", campaign);
}

std::vector<UnitRow> Ledger::units_between(std::int64_t campaign, std::int64_t first, std::int64_t last) const {
  return file_->all(unit_in, "SELECT * FROM units WHERE campaign = ? AND number BETWEEN ? AND ? ORDER BY number",
                    campaign, first, last);
}

void Ledger::remove_units_between(std::int64_t campaign, std::int64_t first, std::int64_t last) {
  transact([&] {
    file_->run("DELETE FROM units WHERE campaign = ? AND number BETWEEN ? AND ?", campaign, first, last);
    file_->run("DELETE FROM contributions WHERE campaign = ? AND unit BETWEEN ? AND ?", campaign, first, last);
  });
}

std::vector<UnitRow> Ledger::last_of_each_block(std::int64_t campaign, std::int64_t block) const {
  return file_->all(unit_in, R"(
SELECT * FROM units WHERE campaign = ?1
AND number IN (SELECT max(number) FROM units WHERE campaign = ?1 GROUP BY number / ?2) ORDER BY number)",
                    campaign, block);
}

void Ledger::forget_result(UnitRow& unit) const {
  volunteers().set_contributions(unit.campaign, unit.number, {});
  unit.least_serial = unit.serial + 1;
  unit.summary = nullptr;
  unit.finished = unit.turnaround = unit.audited = 0;
}

std::int64_t Ledger::last_number(std::int64_t campaign) const {
  return file_->number("SELECT max(number) FROM units WHERE campaign = ?", campaign);
}

std::int64_t Ledger::count(std::int64_t campaign, UnitState state) const {
  return file_->number("SELECT count(*) FROM units WHERE campaign = ? AND state = ?", campaign,
                       static_cast<int>(state));
}

std::int64_t Ledger::count_withdrawn(std::int64_t campaign) const {
  return file_->number("SELECT count(*) FROM units INDEXED BY withdrawn_units WHERE campaign = ? AND is_withdrawn",
                       campaign);
}

UnitCounts Ledger::counts(std::int64_t campaign) const {
  UnitCounts counts;
  file_->for_each([&](const Row& row) { counts.by_state.at(row.getColumn(0).getInt()) = row.getColumn(1).getInt64(); },
                  "SELECT state, count(*) FROM units WHERE campaign = ? GROUP BY state", campaign);
  return counts;
}

void Ledger::save(const UnitRow& row) {
  Json needs{{"flops", row.needs.flops},
             {"memory", row.needs.memory_bytes},
             {"checkpoint", row.needs.checkpoint_bytes},
             {"outputs", row.needs.output_bytes},
             {"core_seconds", row.needs.core_seconds},
             {"gpu", row.needs.gpu_bytes}};
  if (row.needs.memory_beside_gpu_bytes) needs["memory_beside_gpu"] = *row.needs.memory_beside_gpu_bytes;
  file_->put("units", row.campaign, row.number, static_cast<int>(row.state), row.text, row.digest,
             Json(row.files).dump(), needs.dump(), exact_json_text(row.label), row.summary.dump(), row.serial,
             row.least_serial, row.failures, row.problem, row.queue, row.out_since, row.finished, row.turnaround,
             row.audited, row.is_withdrawn);
}

}  // namespace burro::server
