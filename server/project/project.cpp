#include "server/project/project.h"

#include <fmt/core.h>

#include <regex>

#include "server/campaigns/kinds.h"
#include "server/project/migration.h"
#include "support/choices.h"
#include "support/errors.h"
#include "support/files.h"
#include "support/log.h"
#include "support/text.h"
#include "workunits/fields.h"
#include "workunits/unit_file.h"

namespace burro::server {
namespace {

constexpr std::int64_t kMergedAtOnce = 100;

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

bool has_result(const UnitRow& unit) { return unit.state == UnitState::kDone || unit.state == UnitState::kAuditing; }

}  // namespace

Project::Project(const std::filesystem::path& root, IfMissing if_missing)
    : root_{std::filesystem::weakly_canonical(std::filesystem::absolute(root))},
      ledger_{ledger_path(root_, if_missing)} {
  migrate(*this);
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
    if (const Campaign& old = *existing, &now = *described; typeid(old) != typeid(now))
      throw InputError{fmt::format("the campaign {} is of another kind", name)};
    if (existing->row().state == CampaignState::kCancelled) {
      throw InputError{fmt::format("the campaign {} is cancelled; `resume` it first", name)};
    }
    existing->adopt(description, file.parent_path());
    retry_units(*existing);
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
  });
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

std::vector<UnitRow> Project::waiting_units(const std::string& name, std::int64_t count,
                                            const std::optional<std::string>& queue) {
  std::vector<UnitRow> units;
  ledger_.transact([&] {
    const std::unique_ptr<Campaign> found = campaign(name);
    if (found->row().state != CampaignState::kRunning || count <= 0) return;
    const auto waiting = [&] {
      const std::int64_t id = found->row().id;
      return queue ? ledger_.waiting_units(id, *queue, count) : ledger_.units(id, UnitState::kWaiting, count);
    };
    const auto is_settled = [&](const UnitRow& unit) { return accept_stored_result(*found, unit); };
    const auto has_gone_back = [&](const UnitRow& unit) { return found->go_back_if_state_is_lost(unit); };
    do {
      units = waiting();
      if (std::ssize(units) < count && found->has_more_units()) {
        found->make_units(count - std::ssize(units), queue);
        units = waiting();
      }
    } while (std::erase_if(units, is_settled) > 0 || std::any_of(units.begin(), units.end(), has_gone_back));
  });
  return units;
}

void Project::take_back(const Campaign& campaign, UnitRow unit) {
  unit.state = campaign.row().state == CampaignState::kCancelled ? UnitState::kCancelled : UnitState::kWaiting;
  unit.queue = campaign.queue_of(unit);
  ledger_.save(unit);
}

// The store is written before the ledger. After a crash between the two, the result is found there.
void Project::accept(const std::string& name, std::int64_t number, const Delivery& delivery) {
  const std::string digest = unit_digest(parse_result(delivery.outputs.at(std::string{kResultName})).at("unit"));
  const std::unique_ptr<Campaign> found = campaign(name);
  const auto unit_in_ledger = [&] {
    std::optional<UnitRow> unit = ledger_.unit(found->row().id, number);
    return unit && unit->digest == digest ? unit : std::nullopt;
  };
  if (const std::optional<UnitRow> unit = unit_in_ledger()) {
    if (unit->state == UnitState::kDone) ledger_.forget_verdicts(unit->campaign, number);
    if (has_result(*unit) || delivery.serial.value_or(unit->least_serial) < unit->least_serial) return;
  }
  if (!trusted_result(*found, digest)) {
    found->results().erase(digest);
    found->results().add(digest, delivery.outputs, delivery.provenance);
  }
  ledger_.transact([&] {
    const std::optional<UnitRow> unit = unit_in_ledger();
    if (unit && !has_result(*unit)) accept_stored_result(*campaign(name), *unit);
  });
}

std::optional<Provenance> Project::trusted_result(const Campaign& campaign, const std::string& digest) {
  std::optional<Provenance> provenance = campaign.results().find(digest);
  return provenance && ledger_.volunteers().are_all_distrusted(provenance->contributions) ? std::nullopt : provenance;
}

bool Project::accept_stored_result(Campaign& campaign, UnitRow unit) {
  const std::optional<Provenance> provenance = trusted_result(campaign, unit.digest);
  if (!provenance) return false;
  unit.summary = campaign.summary_of(parse_result(campaign.results().read(unit.digest, kResultName)));
  unit.finished = provenance->finished;
  for (const Contribution& one : provenance->contributions)
    unit.turnaround = std::max({unit.turnaround, one.received - one.sent, std::int64_t{1}});
  ledger_.volunteers().set_contributions(unit.campaign, unit.number, provenance->contributions);
  unit.state = UnitState::kAuditing;
  provenance->needs_audit ? ledger_.save(unit) : save_as_done(campaign, std::move(unit));
  return true;
}

std::int64_t Project::accept_stored_results(const std::string& name) {
  std::int64_t accepted = 0;
  ledger_.transact([&] {
    const std::unique_ptr<Campaign> found = campaign(name);
    for (std::int64_t before = -1; std::exchange(before, accepted) != accepted;) {
      found->make_certain_units([&](const std::string& digest) { return found->results().find(digest).has_value(); });
      for (const UnitState state : kStatesOtherThanDone) {
        if (state == UnitState::kAuditing) continue;
        for (UnitRow& unit : ledger_.units(found->row().id, state))
          accepted += accept_stored_result(*found, std::move(unit)) ? 1 : 0;
      }
    }
  });
  return accepted;
}

void Project::note_failed_job(const std::string& name, std::int64_t number, std::int64_t serial,
                              const std::string& problem, Blame blame) {
  ledger_.transact([&] {
    const std::unique_ptr<Campaign> found = campaign(name);
    UnitRow unit = ledger_.unit(found->row().id, number).value();
    const bool is_out = unit.state == UnitState::kIssuing || unit.state == UnitState::kIssued;
    if (is_out && serial == unit.serial) save_as_failed(*found, std::move(unit), problem, blame);
  });
}

void Project::note_audit(const std::string& name, std::int64_t number, const std::string& verdict) {
  ledger_.transact([&] {
    const std::unique_ptr<Campaign> found = campaign(name);
    UnitRow unit = ledger_.unit(found->row().id, number).value();
    if (unit.state != UnitState::kAuditing) return;
    if (verdict.empty()) return save_as_done(*found, std::move(unit));
    found->results().erase(unit.digest);
    ledger_.forget_result(unit);
    save_as_failed(*found, std::move(unit), "its audit failed: " + verdict, Blame::kVolunteer);
  });
}

std::map<std::string, std::int64_t> Project::distrust(std::int64_t user) {
  std::map<std::string, std::int64_t> taken_back;
  ledger_.transact([&] {
    ledger_.volunteers().set_distrusted(user, true);
    for (const std::string& name : campaign_names()) {
      const std::unique_ptr<Campaign> found = campaign(name);
      const std::vector<std::int64_t> numbers = ledger_.volunteers().units_resting_on(user, found->row().id);
      if (numbers.empty()) continue;
      for (const std::int64_t number : numbers) {
        UnitRow unit = ledger_.unit(found->row().id, number).value();
        ledger_.forget_result(unit);
        take_back(*found, std::move(unit));
      }
      found->unmerge();
      found->merge_finished_units(std::numeric_limits<std::int64_t>::max());
      ledger_.note_advance(found->row().id);
      taken_back[name] = std::ssize(numbers);
    }
  });
  return taken_back;
}

void Project::merge_finished_units(const std::string& name) {
  constexpr std::int64_t kMergedInOneTransaction = 5000;
  campaign(name)->merge_states();
  for (bool has_more = true; has_more;)
    ledger_.transact([&] { has_more = campaign(name)->merge_finished_units(kMergedInOneTransaction); });
}

void Project::save_as_done(Campaign& campaign, UnitRow unit) {
  unit.state = UnitState::kDone;
  ledger_.save(unit);
  ledger_.forget_verdicts(unit.campaign, unit.number);
  campaign.note_done(unit);
  const std::optional<UnitRow> first_open = ledger_.first_open_unit(unit.campaign);
  if (!first_open || first_open->number > unit.number) ledger_.note_advance(unit.campaign);
  // The answer must be whole as soon as no unit is open.
  campaign.merge_finished_units(first_open ? kMergedAtOnce : std::numeric_limits<std::int64_t>::max());
}

void Project::save_as_failed(const Campaign& campaign, UnitRow unit, const std::string& problem, Blame blame) {
  if (campaign.row().state == CampaignState::kCancelled) return take_back(campaign, std::move(unit));
  const bool is_given_up = blame == Blame::kUnit && ++unit.failures >= kMostFailures;
  log::warning("{}, unit {}: {}. {}", campaign.row().name, unit.number, problem,
               is_given_up ? "It is given up until `resume`" : "It will be issued again");
  unit.problem = problem;
  unit.state = UnitState::kFailed;
  is_given_up ? ledger_.save(unit) : take_back(campaign, std::move(unit));
}

}  // namespace burro::server
