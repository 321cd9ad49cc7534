#include "server/project/backup.h"

#include <fmt/chrono.h>

#include "server/sqlite_file.h"
#include "support/errors.h"
#include "support/files.h"
#include "support/log.h"
#include "support/system.h"

namespace burro::server {
namespace {

namespace fs = std::filesystem;

// These files never change once they are written.
void copy_missing_files(const fs::path& from, const fs::path& to) {
  if (!file_exists(from)) return;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator{from}) {
    const fs::path copy = to / entry.path().lexically_relative(from);
    if (!entry.is_regular_file() || file_exists(copy)) continue;
    create_folder(copy.parent_path());
    write_file(copy, [&](const ByteSink& sink) { read_file(entry, std::numeric_limits<std::uint64_t>::max(), sink); });
  }
}

// A database is a file and up to two that SQLite keeps beside it.
void move_database(const fs::path& file, const fs::path& folder) {
  for (const char* ending : {"-wal", "-shm", ""}) {
    const fs::path part = file.string() + ending;
    if (!file_exists(part)) continue;
    create_folder(folder);
    fs::rename(part, folder / part.filename());
  }
}

bool is_readable(const fs::path& store) try {
  ResultStore{store}.file().require_undamaged();
  return true;
} catch (const DiskError& error) {
  if (error.code()) throw;
  log::warning("{}. Only the backup's results are kept", error.what());
  return false;
}

// Returns the folders of its campaigns.
std::vector<CampaignFolder> checked_backup(const fs::path& backup) try {
  if (!file_exists(backup / Project::kLedgerName))
    throw InputError{fmt::format("{} is no backup: it lacks {}", backup.string(), Project::kLedgerName)};
  SqliteFile ledger{backup / Project::kLedgerName, Ledger::kVersion};
  ledger.require_undamaged();
  std::vector<CampaignFolder> folders;
  for (const std::string& name : ledger.all(SqliteFile::text_in, "SELECT name FROM campaigns")) {
    const fs::path store = folders.emplace_back(CampaignFolder{backup / name}).results();
    if (file_exists(store)) SqliteFile{store, ResultStore::kVersion}.require_undamaged();
  }
  return folders;
} catch (const DiskError& error) {
  throw InputError{fmt::format("{}; nothing was changed", error.what())};
}

// What the operator has decided, as a ledger knows it.
struct Decisions {
  std::map<std::string, CampaignState> states;
  std::vector<Volunteer> suspects;
};

Decisions decisions_in(const fs::path& root) try {
  Project project{root};
  Decisions decisions{.suspects = project.ledger().volunteers().suspects()};
  for (const CampaignRow& row : project.ledger().campaigns()) decisions.states[row.name] = row.state;
  return decisions;
} catch (const std::runtime_error&) {
  log::warning("there is no ledger to read, so repeat each `distrust`, `pause` and `cancel` since the backup");
  return {};
}

void uphold(const Decisions& decisions, Project& project) {
  for (const Volunteer& volunteer : decisions.suspects) {
    project.ledger().volunteers().note_name(volunteer.user, volunteer.name);
    if (volunteer.is_distrusted) project.distrust(volunteer.user);
  }
  for (const auto& [name, state] : decisions.states) {
    const std::optional<CampaignRow> row = project.ledger().campaign(name);
    if (row && row->state != state) project.set_state(name, state);
  }
}

void warn_of_later_campaigns(const Decisions& decisions, Project& project) {
  std::set<std::string> names;
  for (const auto& [name, state] : decisions.states) names.insert(name);
  for (const fs::directory_entry& entry : fs::directory_iterator{project.folder()}) {
    if (entry.is_directory() && file_exists(CampaignFolder{entry}.results())) names.insert(entry.path().filename());
  }
  for (const std::string& name : names) {
    if (!project.ledger().campaign(name))
      log::warning("the backup lacks the campaign {}. `add` its file again before bin/start, and it finds its results",
                   name);
  }
}

}  // namespace

// The ledger is copied first, so that the stores hold every result that it knows of.
void back_up(Project& project, const fs::path& folder) {
  const fs::path target = (fs::weakly_canonical(fs::absolute(folder)) / "").parent_path();  // without a last slash
  if (file_exists(folder) && !(fs::is_directory(folder) && fs::is_empty(folder)))
    throw InputError{fmt::format("{} is there already; a backup needs a new folder", folder.string())};
  if (*target.lexically_relative(fs::canonical(project.folder())).begin() != "..")
    throw InputError{fmt::format("{} is inside the folder that is to be saved; choose one elsewhere", folder.string())};

  const fs::path partial = fmt::format("{}.partial-{}", target.string(), seconds_since_1970());
  create_folder(partial);
  try {
    project.ledger().file().copy_to(partial / Project::kLedgerName);
    for (const std::string& name : project.campaign_names()) {
      const std::unique_ptr<Campaign> campaign = project.campaign(name);
      const CampaignFolder copy{partial / name};
      create_folder(copy.root);
      if (campaign->results().exists()) campaign->results().file().copy_to(copy.results());
      copy_missing_files(campaign->folder().data(), copy.data());
    }
    fs::rename(partial, target);
    system::sync_folder(target.parent_path());
  } catch (const std::exception&) {
    std::error_code ignored;
    fs::remove_all(partial, ignored);
    throw;
  }
}

std::optional<fs::path> restore(const fs::path& root, const fs::path& backup) {
  const fs::path folder = root / "campaigns";
  if (std::error_code ignored; fs::equivalent(folder, backup, ignored))
    throw InputError{fmt::format("{} is the project's own folder of campaigns, and no backup", backup.string())};
  const std::vector<CampaignFolder> saved_folders = checked_backup(backup);
  const Decisions decisions = decisions_in(root);
  const fs::path aside = folder / fmt::format("_replaced-{:%Y%m%d-%H%M%S}", fmt::gmtime(std::time(nullptr)));
  create_folder(folder);
  for (const CampaignFolder& saved : saved_folders) {
    const CampaignFolder own{folder / saved.root.filename()};
    copy_missing_files(saved.data(), own.data());
    copy_missing_files(saved.root / "results", own.root / "results");  // of version 1
    if (file_exists(own.results()) && !is_readable(own.results()))
      move_database(own.results(), aside / saved.root.filename());
    if (file_exists(saved.results())) ResultStore{own.results()}.add_all_from(saved.results());
  }
  const fs::path incoming = folder / "_incoming.sqlite";
  remove_file(incoming);
  SqliteFile{backup / Project::kLedgerName, Ledger::kVersion}.copy_to(incoming);
  move_database(folder / Project::kLedgerName, aside);
  fs::rename(incoming, folder / Project::kLedgerName);
  system::sync_folder(folder);
  Project project{root};
  uphold(decisions, project);
  warn_of_later_campaigns(decisions, project);
  return file_exists(aside) ? std::optional{aside} : std::nullopt;
}

}  // namespace burro::server
