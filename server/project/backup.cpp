#include "server/project/backup.h"

#include <fmt/ranges.h>

#include "server/project/damage.h"
#include "server/project/rebuild.h"
#include "server/sqlite_file.h"
#include "support/files.h"
#include "support/log.h"
#include "support/scope_exit.h"
#include "support/system.h"

namespace burro::server {
namespace {

namespace fs = std::filesystem;

// The copies may be written, even if the originals may not.
void copy_files(const fs::path& from, const fs::path& to) {
  if (!file_exists(from)) return;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator{from}) {
    const fs::path copy = to / entry.path().lexically_relative(from);
    if (!entry.is_regular_file()) continue;
    create_folder(copy.parent_path());
    write_file(copy, [&](const ByteSink& sink) { read_file(entry, std::numeric_limits<std::uint64_t>::max(), sink); });
  }
}

void remove_folder(const fs::path& folder) {
  std::error_code ignored;
  fs::remove_all(folder, ignored);
}

bool is_whole_data(const fs::path& file) try {
  require_whole_data(file);
  return true;
} catch (const DamageError&) {
  return false;
}

// Copies the backup to be a project's `campaigns`, and migrates it there. Returns the names of its campaigns.
std::vector<std::string> unpack(const fs::path& backup, const fs::path& root) try {
  if (!file_exists(backup / Project::kLedgerName))
    throw InputError{fmt::format("{} is no backup: it lacks {}", backup.string(), Project::kLedgerName)};
  copy_files(backup, root / "campaigns");
  const fs::path ledger = root / "campaigns" / Project::kLedgerName;
  if (SqliteFile{ledger, Ledger::kVersion}.version() == 0) throw DamageError{ledger, "it is empty"};
  Project project{root};
  project.ledger().file().for_each_damage([](const DamageError& error) { throw error; });
  return project.campaign_names();
} catch (const DamageError& error) {
  throw InputError{fmt::format("cannot use the ledger of {}: {}; nothing was changed", backup.string(), error.cause())};
}

// Each piece comes from the project if it is whole there, and else from the backup.
void mend_campaign(const CampaignFolder& own, const CampaignFolder& saved, const fs::path& aside) {
  std::error_code no_data;
  for (const fs::path& file : fs::directory_iterator{saved.data(), no_data}) {
    const fs::path place = own.data() / file.filename();
    if (is_whole_data(place) || !is_whole_data(file)) continue;
    create_folder(own.data());
    fs::rename(file, place);
  }
  keep_whole_results(own, aside);
  keep_whole_results(saved, saved.root / "damaged");
  if (ResultStore results{saved.results()}; results.exists()) ResultStore{own.results()}.add_whole_results_of(results);
}

// What the operator has decided and the server has learnt, as a ledger knows it.
struct Decisions {
  std::map<std::string, CampaignState> states;
  std::vector<Volunteer> volunteers;
  std::vector<Ruling> rulings;
  std::map<std::string, std::vector<std::pair<std::string, Claim>>> claims;  // by campaign, each with its unit
};

// It reads what it can, the most important first.
Decisions decisions_in(const fs::path& root) {
  Decisions decisions;
  try {
    Project project{root};
    decisions.volunteers = project.ledger().volunteers().all();
    decisions.rulings = project.ledger().claims().rulings();
    for (const CampaignRow& row : project.ledger().campaigns()) {
      decisions.claims[row.name] = project.ledger().claims().in_campaign(row.id);
      decisions.states[row.name] = row.state;
    }
  } catch (const std::exception&) {
    log::warning("the ledger cannot be read, so repeat each `distrust`, `ban`, `pause` and `cancel` since the backup");
  }
  return decisions;
}

void uphold(const Decisions& decisions, Project& project) {
  Ledger& ledger = project.ledger();
  ledger.transact([&] {
    for (const Volunteer& volunteer : decisions.volunteers) ledger.volunteers().save(volunteer);
    for (const Ruling& ruling : decisions.rulings) ledger.claims().add(ruling);
    for (const auto& [name, state] : decisions.states) {
      const std::optional<CampaignRow> row = ledger.campaign(name);
      if (!row) continue;
      if (row->state != state) project.set_state(name, state);
      for (const auto& [unit, claim] : decisions.claims.at(name)) ledger.claims().add(row->id, unit, claim);
    }
  });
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
  if (const std::vector<std::string> damage = find_damage(project); !damage.empty()) {
    throw MachineError{
        fmt::format("{}. No backup was made; `restore` an earlier one, or `rebuild`", fmt::join(damage, "; "))};
  }

  const fs::path partial = fmt::format("{}.partial-{}", target.string(), seconds_since_1970());
  create_folder(partial);
  const ScopeExit clear{[&] { remove_folder(partial); }};
  project.ledger().file().copy_to(partial / Project::kLedgerName);
  for (const std::string& name : project.campaign_names()) {
    const std::unique_ptr<Campaign> campaign = project.campaign(name);
    const CampaignFolder copy{partial / name};
    create_folder(copy.root);
    if (campaign->results().exists()) campaign->results().file().copy_to(copy.results());
    copy_files(campaign->folder().data(), copy.data());
  }
  fs::rename(partial, target);
  system::sync_folder(target.parent_path());
}

void restore(const fs::path& root, const fs::path& backup, const fs::path& aside) {
  const fs::path folder = root / "campaigns";
  if (std::error_code ignored; fs::equivalent(folder, backup, ignored))
    throw InputError{fmt::format("{} is the project's own folder of campaigns, and no backup", backup.string())};
  const fs::path incoming = folder / "_incoming";
  remove_folder(incoming);
  const ScopeExit clear{[&] { remove_folder(incoming); }};
  for (const std::string& name : unpack(backup, incoming))
    mend_campaign({folder / name}, {incoming / "campaigns" / name}, aside / name);
  const Decisions decisions = decisions_in(root);
  {
    Project saved{incoming};
    uphold(decisions, saved);
    saved.ledger().file().copy_to(incoming / Project::kLedgerName);
  }
  move_database(folder / Project::kLedgerName, aside);
  fs::rename(incoming / Project::kLedgerName, folder / Project::kLedgerName);
  system::sync_folder(folder);
  Project project{root};
  for (const std::string& name : project.campaign_names()) review(project, name, IfLost::kDoAgain);
  warn_of_later_campaigns(decisions, project);
}

}  // namespace burro::server
