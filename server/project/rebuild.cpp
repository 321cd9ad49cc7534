#include "server/project/rebuild.h"

#include <fmt/chrono.h>

#include "server/project/damage.h"
#include "server/project/standing.h"
#include "server/project/withdrawal.h"
#include "server/sqlite_file.h"
#include "support/files.h"
#include "support/log.h"

namespace burro::server {
namespace {

namespace fs = std::filesystem;

// A damaged row, and the checksum that it had when it was whole.
struct DamagedRow {
  std::string place;  // as in "units WHERE campaign = 1 AND number = 7"
  std::int64_t checksum = 0;
};

DamagedRow damaged_row_in(const SqliteFile::Row& row) {
  return {row.getColumn(0).getString(), row.getColumn(1).getInt64()};
}

// Gives damaged rows a checksum that fits, so that they can be read. `key` is the SQL for the text of a condition.
std::vector<DamagedRow> make_readable(SqliteFile& file, const std::string& table, const std::string& key) {
  const std::string checksum = file.checksum_of(table);
  std::vector<DamagedRow> rows = file.all(
      damaged_row_in, fmt::format("SELECT '{0} WHERE ' || {1}, checksum AS old FROM {0} WHERE checksum IS NOT {2}",
                                  table, key, checksum));
  file.run(fmt::format("UPDATE {0} SET checksum = {1} WHERE checksum IS NOT {1}", table, checksum));
  return rows;
}

bool has_whole_result(const Campaign& campaign, const UnitRow& unit) try {
  return !lacks_result(campaign, unit);
} catch (const DamageError&) {
  return false;
}

void derive_all_figures(Project& project, const std::string& name) {
  const std::unique_ptr<Campaign> campaign = project.campaign(name);
  for (const UnitState state : {UnitState::kDone, UnitState::kAuditing}) {
    for (const UnitKey& key : project.ledger().keys(campaign->row().id, state)) {
      UnitRow unit = project.ledger().unit(campaign->row().id, key.number).value();
      if (!has_whole_result(*campaign, unit)) continue;
      derive_figures(project.ledger(), *campaign, campaign->results().find(key.digest).value(), unit);
      project.ledger().save(unit);
    }
  }
  // Legs keep no figures of their own, and unmerging would take back those that follow from others.
  if (campaign->policy().has_legs) return;
  campaign->unmerge();
  campaign->merge_finished_units(std::numeric_limits<std::int64_t>::max());
}

// A row counts as mended only if it comes to have its old checksum. So damage to what cannot be derived, such as a
// campaign's description, is never passed off as whole.
void mend_ledger(Project& project) {
  SqliteFile& file = project.ledger().file();
  const fs::path path = project.folder() / Project::kLedgerName;
  file.require_sound_structure();
  file.transact([&] {
    std::vector<DamagedRow> rows = make_readable(file, "campaigns", "'id = ' || id");
    for (const DamagedRow& row :
         make_readable(file, "units", "printf('campaign = %d AND number = %d', campaign, number)"))
      rows.push_back(row);
    file.run(fmt::format("DELETE FROM contributions WHERE checksum IS NOT {}", file.checksum_of("contributions")));
    try {
      for (const std::string& name : project.campaign_names()) derive_all_figures(project, name);
    } catch (const std::exception& error) {
      if (rows.empty()) throw;
      log::detail("{}", error.what());
      throw DamageError{path, fmt::format("its {} cannot be mended; `restore` a backup", rows.front().place)};
    }
    for (const DamagedRow& row : rows) {
      if (file.number("SELECT checksum AS new FROM " + row.place) != row.checksum)
        throw DamageError{path, fmt::format("its {} cannot be mended; `restore` a backup", row.place)};
    }
    file.for_each_damage([&](const DamageError& error) {
      throw DamageError{path, error.cause() + "; `restore` a backup"};
    });
  });
}

bool has_sound_structure(const fs::path& store) try {
  ResultStore{store}.file().require_sound_structure();
  return true;
} catch (const DamageError& error) {
  log::warning("{}", error.what());
  return false;
}

}  // namespace

void rebuild(Project& project, const fs::path& aside) {
  SqliteFile& file = project.ledger().file();
  for (const std::string& name : file.all(SqliteFile::text_in, "SELECT name FROM campaigns"))
    keep_whole_results({project.folder() / name}, aside / name);
  mend_ledger(project);
  for (const std::string& name : project.campaign_names()) review(project, name, IfLost::kDoAgain);
}

void review(Project& project, const std::string& name, IfLost if_lost) {
  Ledger& ledger = project.ledger();
  ledger.transact([&] {
    const std::unique_ptr<Campaign> campaign = project.campaign(name);
    std::int64_t withdrawn = 0;
    for (const UnitState state : {UnitState::kDone, UnitState::kAuditing}) {
      for (const UnitKey& key : ledger.keys(campaign->row().id, state)) {
        const UnitRow unit = ledger.unit(campaign->row().id, key.number).value();
        const bool is_lost = !has_whole_result(*campaign, unit);
        if (is_lost ? if_lost == IfLost::kKeepSummary : standing_result(ledger, *campaign, key.digest).has_value())
          continue;
        if (is_lost && campaign->results().exists()) campaign->results().erase(key.digest);
        withdraw(project, *campaign, unit,
                 is_lost ? "its result was damaged or lost" : "nobody vouches for its result");
        ++withdrawn;
      }
    }
    if (withdrawn > 0) {
      log::warning("{}: {} of its units will be done again", name, withdrawn);
      merge_again(ledger, *campaign);
    }
    derive_all_figures(project, name);
  });
}

void keep_whole_results(const CampaignFolder& folder, const fs::path& aside) {
  if (!file_exists(folder.results())) return;
  const bool is_sound = has_sound_structure(folder.results());
  if (!is_sound) move_database(folder.results(), aside);
  ResultStore store{folder.results()};
  try {
    if (ResultStore damaged{CampaignFolder{aside}.results()}; !is_sound) return store.add_whole_results_of(damaged);
  } catch (const DamageError&) {
    return log::warning("none of the results in {} can be read", aside.string());
  }
  for (const std::string& unit : store.units()) {
    try {
      store.require_whole(unit);
    } catch (const DamageError& error) {
      log::warning("{}", error.what());
      store.erase(unit);
    }
  }
}

void move_database(const fs::path& file, const fs::path& folder) {
  for (const char* ending : {"-wal", "-shm", ""}) {
    const fs::path part = file.string() + ending;
    if (!file_exists(part)) continue;
    create_folder(folder);
    fs::rename(part, folder / part.filename());
  }
}

fs::path folder_for_replaced(const fs::path& root) {
  return root / "campaigns" / fmt::format("_replaced-{:%Y%m%d-%H%M%S}", fmt::gmtime(std::time(nullptr)));
}

}  // namespace burro::server
