// Brings a folder of campaigns from any earlier version to the present one. Only this code knows their ledgers.
#include <fmt/ranges.h>

#include "server/project/project.h"
#include "server/project/rebuild.h"
#include "server/sqlite_file.h"
#include "support/files.h"
#include "support/log.h"
#include "support/sha256.h"

namespace burro::server {
namespace {

// The rows of version 1 lack two of a unit's needs. They are estimated from the others, without loading its data: a
// core does 2e10 flops a second, and a GPU holds 4/3 of what half the host's memory holds beside a checkpoint.
constexpr const char* kEstimateNeeds = R"(
UPDATE units SET needs = json_insert(needs, '$.core_seconds', json_extract(needs, '$.flops') / 2e10,
  '$.gpu', max(json_extract(needs, '$.memory') / 2 - json_extract(needs, '$.checkpoint'), 0) / 3 * 4))";

// Makes today's tables, and copies into them each column that they share with the old ones.
void convert_tables(Ledger& ledger) {
  SqliteFile& file = ledger.file();
  const auto names_of = [&](const char* type) {
    return file.all(SqliteFile::text_in, "SELECT name FROM sqlite_master WHERE type = ? AND sql NOT NULL", type);
  };
  file.run("PRAGMA secure_delete = ON");  // or a freed page would keep names that are to be erased
  for (const std::string& index : names_of("index")) file.run("DROP INDEX " + index);
  const std::vector<std::string> tables = names_of("table");
  for (const std::string& table : tables) file.run(fmt::format("ALTER TABLE {0} RENAME TO old_{0}", table));
  ledger.create_tables();
  for (const std::string& table : tables) {
    const std::vector<std::string> shared = file.all(SqliteFile::text_in, R"(
SELECT name FROM pragma_table_info(?1) INTERSECT SELECT name FROM pragma_table_info('old_' || ?1))",
                                                     table);
    if (!shared.empty())
      file.run(fmt::format("INSERT INTO {0}({1}) SELECT {1} FROM old_{0}", table, fmt::join(shared, ", ")));
    file.run("DROP TABLE old_" + table);
  }
  file.run(kEstimateNeeds);
  for (const std::string& table : names_of("table"))
    file.run(fmt::format("UPDATE {} SET checksum = {}", table, file.checksum_of(table)));
}

std::filesystem::path results_of_version_1(const Campaign& campaign) { return campaign.folder().root / "results"; }

// Returns whether it could read them all.
bool store_results_of_version_1(Ledger& ledger, const Campaign& campaign) {
  bool is_whole = true;
  const auto store = [&](const UnitRow& unit) {
    if (!unit.has_result()) return;
    const std::filesystem::path folder =
        results_of_version_1(campaign) / std::to_string(unit.number / 1000) / std::to_string(unit.number);
    try {
      Outputs outputs;
      for (std::size_t i = 0; const std::string& name : campaign.kind().outputs())
        outputs[name] = ResultFile{folder / (name + ".gz"), unit.needs.output_bytes.at(i++)}.read();
      campaign.results().add(
          unit.digest, outputs,
          {.needs_audit = unit.state == UnitState::kAuditing, .result = sha256(outputs.at(std::string{kResultName}))});
    } catch (const InputError& error) {
      log::warning("{}. The ledger keeps its summary of that result", error.what());
      is_whole = false;
    }
  };
  campaign.results().file().transact([&] { ledger.for_each_unit(campaign.row().id, store); });
  return is_whole;
}

// Version 1 had no queues, and kept each output in a gzipped file. Returns the folders of those that it has stored.
std::vector<std::filesystem::path> complete_version_1(Project& project) {
  Ledger& ledger = project.ledger();
  std::vector<std::filesystem::path> emptied;
  for (const std::string& name : project.campaign_names()) {
    const std::unique_ptr<Campaign> campaign = project.campaign(name);
    for (const UnitState state : {UnitState::kWaiting, UnitState::kIssuing, UnitState::kIssued}) {
      for (UnitRow& unit : ledger.units(campaign->row().id, state)) {
        unit.queue = campaign->queue_of(unit);
        ledger.save(unit);
      }
    }
    ledger.note_advance(campaign->row().id);
    if (file_exists(results_of_version_1(*campaign)) && store_results_of_version_1(ledger, *campaign))
      emptied.push_back(results_of_version_1(*campaign));
  }
  return emptied;
}

// The old ledger had no checksums, so its figures are made anew. It also went on trusting users who were refuted.
void review_all(Project& project) {
  for (Volunteer& suspect : project.ledger().volunteers().suspects()) {
    suspect.put_on_probation();
    project.ledger().volunteers().save(suspect);
  }
  for (const std::string& name : project.campaign_names()) review(project, name, IfLost::kKeepSummary);
}

}  // namespace

// The old files are deleted only once the ledger and the stores hold all of them. If it is killed, it begins again.
void Project::migrate() {
  SqliteFile& file = ledger_.file();
  std::vector<std::filesystem::path> emptied;
  file.upgrade_to(Ledger::kVersion, [&] {
    log::info("Migrating {} to format {}", folder().string(), Ledger::kVersion);
    convert_tables(ledger_);
    if (file.version() == 1) emptied = complete_version_1(*this);
    review_all(*this);
  });
  for (const std::filesystem::path& results : emptied) std::filesystem::remove_all(results);
}

}  // namespace burro::server
