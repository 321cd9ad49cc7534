#include "server/project/project.h"

#include <fmt/core.h>

#include <regex>

#include "server/campaigns/kinds.h"
#include "support/choices.h"
#include "support/errors.h"
#include "support/files.h"
#include "support/log.h"
#include "support/text.h"
#include "workunits/fields.h"
#include "workunits/unit_file.h"

namespace burro::server {
namespace {

std::filesystem::path ledger_path(const std::filesystem::path& root, Project::IfMissing if_missing) {
  std::filesystem::path path = root / "campaigns" / Project::kLedgerName;
  if (if_missing == Project::IfMissing::kCreate) {
    create_folder(path.parent_path());
  } else if (!file_exists(path)) {
    throw InputError{
        fmt::format("{} has no campaigns; add one, or name the project's folder with --project", root.string())};
  }
  return path;
}

// A campaign's name goes into the names of jobs and files, which BOINC passes through a shell.
std::string name_of_campaign(const Json& description, const std::filesystem::path& file) {
  constexpr std::size_t kLongest = 40;
  const std::string typed = lower_case(text_field(description, "name").value_or(file.stem().string()));
  std::string name = std::regex_replace(typed, std::regex{"[^a-z0-9]+"}, "-");
  name = std::regex_replace(name.substr(0, kLongest), std::regex{"^-|-$"}, "");
  if (name.empty()) throw InputError{R"(give the campaign a "name" with letters from a to z, or digits)"};
  return name;
}

}  // namespace

Project::Project(const std::filesystem::path& root, IfMissing if_missing)
    : root_{std::filesystem::weakly_canonical(std::filesystem::absolute(root))},
      ledger_{ledger_path(root_, if_missing)} {
  migrate();
}

std::unique_ptr<Campaign> Project::campaign(const std::string& name) {
  std::optional<CampaignRow> row = ledger_.campaign(lower_case(name));
  if (!row) {
    const std::vector<std::string> names = campaign_names();
    throw InputError{fmt::format("there is no campaign {}{}", excerpt(name),
                                 names.empty() ? "" : "; " + suggestion(name, {names.begin(), names.end()}))};
  }
  CampaignFolder place{folder() / row->name};
  return campaign_of(ledger_, std::move(*row), std::move(place));
}

std::vector<std::string> Project::campaign_names() {
  std::vector<std::string> names;
  for (const CampaignRow& row : ledger_.campaigns()) names.push_back(row.name);
  return names;
}

bool Project::has_ended(const Campaign& campaign) {
  if (ledger_.first_open_unit(campaign.row().id)) return false;
  return campaign.row().state == CampaignState::kCancelled || !campaign.has_more_units();
}

std::string Project::adopt(const std::filesystem::path& file, Adoption adoption) try {
  const Json description = read_unit_file(file);
  std::string name = name_of_campaign(description, file);
  const std::unique_ptr<Campaign> described =
      campaign_of(ledger_, {.name = name, .description = description}, {folder() / name});
  ledger_.transact([&] {
    if (!ledger_.campaign(name) && adoption != Adoption::kExtend) {
      described->adopt(description, file.parent_path());
      return ledger_.note_advance(described->row().id);
    }
    if (adoption == Adoption::kAdd) {
      throw InputError{
          fmt::format(R"(there is a campaign {} already; use `extend`, or give this one another "name")", name)};
    }
    const std::unique_ptr<Campaign> existing = campaign(name);
    if (!are_of_one_kind(*existing, *described))
      throw InputError{fmt::format("the campaign {} is of another kind", name)};
    if (existing->row().state == CampaignState::kCancelled) {
      throw InputError{fmt::format("the campaign {} is cancelled; `resume` it first", name)};
    }
    const Policy before = existing->policy();
    existing->adopt(description, file.parent_path());
    retry_units(*existing);
    note_policy_change(before, *existing);
  });
  return name;
} catch (const InputError& error) {
  throw InputError{fmt::format("{}: {}", file.string(), error.what())};
}

// The waiting units are put back too, because an edited file may send them to other devices.
void Project::retry_units(const Campaign& campaign) {
  for (const UnitState state : {UnitState::kWaiting, UnitState::kFailed, UnitState::kCancelled}) {
    for (UnitRow& unit : ledger_.units(campaign.row().id, state)) {
      if (state == UnitState::kWaiting && unit.queue == campaign.queue_of(unit)) continue;
      unit.failures = 0;
      take_back(campaign, std::move(unit));
    }
  }
  ledger_.note_advance(campaign.row().id);
}

void Project::set_state(const std::string& name, CampaignState state) {
  ledger_.transact([&] {
    CampaignRow row = campaign(name)->row();
    if (row.state == CampaignState::kCancelled && state == CampaignState::kPaused) return;
    row.state = state;
    ledger_.save(row);
    const std::unique_ptr<Campaign> changed = campaign(name);
    if (state == CampaignState::kRunning) retry_units(*changed);
    if (state != CampaignState::kCancelled) return;
    for (UnitRow& unit : ledger_.units(row.id, UnitState::kWaiting)) take_back(*changed, std::move(unit));
    // Their results stay in the store, and are audited after a `resume`.
    for (UnitRow& unit : ledger_.units(row.id, UnitState::kAuditing)) {
      ledger_.forget_result(unit);
      take_back(*changed, std::move(unit));
    }
  });
}

void Project::set_policy(const std::string& name, const Json& changes) {
  ledger_.transact([&] {
    CampaignRow row = campaign(name)->row();
    const Policy before = campaign(name)->policy();
    row.description.update(changes);
    ledger_.save(row);
    const std::unique_ptr<Campaign> changed = campaign(name);
    changed->policy().require_proof_for(changed->kind());
    for (UnitRow& unit : ledger_.units(row.id, UnitState::kWaiting)) {
      if (unit.queue != changed->queue_of(unit)) take_back(*changed, std::move(unit));
    }
    note_policy_change(before, *changed);
  });
}

// A campaign's share of the queues depends on the others' priorities too.
void Project::note_policy_change(const Policy& before, const Campaign& changed) {
  const Policy now = changed.policy();
  if (now == before) return;
  for (CampaignRow& row : ledger_.campaigns()) {
    row.has_stale_jobs = row.has_stale_jobs || row.id == changed.row().id || now.priority != before.priority;
    ledger_.save(row);
  }
}

void Project::remove(const std::string& name) {
  std::filesystem::path place;
  ledger_.transact([&] {
    const std::unique_ptr<Campaign> found = campaign(name);
    const bool is_cancelled = found->row().state == CampaignState::kCancelled;
    if (!has_ended(*found) && !is_cancelled)
      throw InputError{fmt::format("the campaign {} has not ended; `cancel` it first", name)};
    if (!has_ended(*found) || found->row().has_sticky_files) {
      throw InputError{
          fmt::format("BOINC still has jobs or data of the campaign {}; they go once each job is answered or called "
                      "back by `cancel`",
                      name)};
    }
    ledger_.remove(found->row().id);
    place = found->folder().root;
  });
  std::filesystem::remove_all(place);
}

void Project::take_back(const Campaign& campaign, UnitRow unit) {
  unit.state = campaign.row().state == CampaignState::kCancelled ? UnitState::kCancelled : UnitState::kWaiting;
  unit.queue = campaign.queue_of(unit);
  ledger_.save(unit);
}

void Project::note_failed_job(const std::string& name, std::int64_t number, std::int64_t serial,
                              const std::string& problem, Blame blame) {
  ledger_.transact([&] {
    const std::unique_ptr<Campaign> found = campaign(name);
    UnitRow unit = ledger_.unit(found->row().id, number).value();
    const bool is_out = unit.state == UnitState::kIssuing || unit.state == UnitState::kIssued;
    if (!is_out || serial != unit.serial) return;
    if (blame == Blame::kNobody || found->row().state == CampaignState::kCancelled)
      return take_back(*found, std::move(unit));
    const bool is_given_up = blame == Blame::kUnit && ++unit.failures >= kMostFailures;
    log::warning("{}, unit {}: {}. {}", name, number, problem,
                 is_given_up ? "It is given up until `resume`" : "It will be issued again");
    unit.problem = problem;
    unit.state = UnitState::kFailed;
    is_given_up ? ledger_.save(unit) : take_back(*found, std::move(unit));
  });
}

void Project::merge_finished_units(const std::string& name) {
  campaign(name)->merge_states();
  for (bool has_more = true; has_more;)
    ledger_.transact([&] { has_more = campaign(name)->merge_finished_units(kMergedInOneTransaction); });
}

}  // namespace burro::server
