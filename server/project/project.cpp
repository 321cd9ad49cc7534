#include "server/project/project.h"

#include <fmt/core.h>

#include <regex>

#include "server/campaigns/kinds.h"
#include "support/choices.h"
#include "support/errors.h"
#include "support/files.h"
#include "support/gzip.h"
#include "support/log.h"
#include "support/text.h"
#include "workunits/fields.h"
#include "workunits/unit_file.h"

namespace burro::server {
namespace {

constexpr std::int64_t kMergedAtOnce = 100;

std::filesystem::path ledger_path(const std::filesystem::path& root, Project::IfMissing if_missing) {
  std::filesystem::path path = root / "campaigns" / "campaigns.sqlite";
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
      ledger_{ledger_path(root_, if_missing)} {}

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
  for (const UnitState state : {UnitState::kWaiting, UnitState::kIssuing, UnitState::kIssued, UnitState::kAuditing}) {
    if (!ledger_.units(campaign.row().id, state, 1).empty()) return false;
  }
  return campaign.row().state == CampaignState::kCancelled || !campaign.has_more_units();
}

std::string Project::adopt(const std::filesystem::path& file, Adoption adoption) try {
  const Json description = read_unit_file(file);
  std::string name = name_of_campaign(description, file);
  const std::unique_ptr<Campaign> described =
      campaign_of(ledger_, {.name = name, .description = description}, {folder() / name});
  ledger_.transact([&] {
    if (!ledger_.campaign(name) && adoption != Adoption::kExtend)
      return described->adopt(description, file.parent_path());
    if (adoption == Adoption::kAdd) {
      throw InputError{
          fmt::format(R"(there is a campaign {} already; use `extend`, or give this one another "name")", name)};
    }
    const std::unique_ptr<Campaign> existing = campaign(name);
    if (&existing->kind() != &described->kind())
      throw InputError{fmt::format("the campaign {} is of another kind", name)};
    if (existing->row().state == CampaignState::kCancelled) {
      throw InputError{fmt::format("the campaign {} is cancelled; `resume` it first", name)};
    }
    existing->adopt(description, file.parent_path());
    retry_units(existing->row().id);
  });
  return name;
} catch (const InputError& error) {
  throw InputError{fmt::format("{}: {}", file.string(), error.what())};
}

void Project::retry_units(std::int64_t campaign) {
  for (const UnitState state : {UnitState::kFailed, UnitState::kCancelled}) {
    for (UnitRow& unit : ledger_.units(campaign, state)) {
      unit.state = UnitState::kWaiting;
      unit.failures = 0;
      ledger_.save(unit);
    }
  }
}

void Project::set_state(const std::string& name, CampaignState state) {
  ledger_.transact([&] {
    CampaignRow row = campaign(name)->row();
    if (row.state == CampaignState::kCancelled && state == CampaignState::kPaused) return;
    row.state = state;
    ledger_.save(row);
    if (state == CampaignState::kRunning) retry_units(row.id);
    if (state != CampaignState::kCancelled) return;
    for (UnitRow& unit : ledger_.units(row.id, UnitState::kWaiting)) {
      unit.state = UnitState::kCancelled;
      ledger_.save(unit);
    }
  });
}

std::vector<UnitRow> Project::waiting_units(const std::string& name, std::int64_t count, std::int64_t after) {
  std::vector<UnitRow> units;
  ledger_.transact([&] {
    const std::unique_ptr<Campaign> found = campaign(name);
    if (found->row().state != CampaignState::kRunning || count <= 0) return;
    units = ledger_.units(found->row().id, UnitState::kWaiting, count, after);
    if (std::ssize(units) == count || !found->has_more_units()) return;
    found->make_units(count - std::ssize(units));
    units = ledger_.units(found->row().id, UnitState::kWaiting, count, after);
  });
  return units;
}

void Project::accept(const std::string& name, std::int64_t number, std::optional<std::int64_t> serial,
                     const Outputs& outputs) {
  const Json result = parse_result(outputs.at(std::string{kResultName}));
  Outputs packed;
  for (const auto& [output, bytes] : outputs) packed[output] = gzipped(bytes);
  ledger_.transact([&] {
    const std::unique_ptr<Campaign> found = campaign(name);
    UnitRow unit = ledger_.unit(found->row().id, number).value();
    if (unit.state == UnitState::kDone || unit.state == UnitState::kAuditing) return;
    if (serial && *serial < unit.least_serial) return;
    // The files are written before the row. After a crash between the two they are ignored, and written again.
    create_folder(found->folder().outputs(number));
    for (const auto& [output, bytes] : packed)
      write_file(found->folder().output(unit, found->kind(), output).path, bytes);
    unit.summary = found->summary_of(result);
    if (!serial || found->policy().audit_segments == 0) return save_as_done(*found, std::move(unit));
    unit.state = UnitState::kAuditing;
    ledger_.save(unit);
  });
}

void Project::note_failed_job(const std::string& name, std::int64_t number, std::int64_t serial,
                              const std::string& problem) {
  ledger_.transact([&] {
    UnitRow unit = ledger_.unit(campaign(name)->row().id, number).value();
    const bool is_out = unit.state == UnitState::kIssuing || unit.state == UnitState::kIssued;
    if (is_out && serial == unit.serial) save_as_failed(std::move(unit), problem);
  });
}

void Project::note_audit(const std::string& name, std::int64_t number, const std::optional<std::string>& problem) {
  ledger_.transact([&] {
    const std::unique_ptr<Campaign> found = campaign(name);
    UnitRow unit = ledger_.unit(found->row().id, number).value();
    if (unit.state != UnitState::kAuditing) return;
    if (!problem) return save_as_done(*found, std::move(unit));
    // The assimilator may be called with the same result again.
    unit.least_serial = unit.serial + 1;
    unit.summary = nullptr;
    save_as_failed(std::move(unit), "its audit failed: " + *problem);
  });
}

void Project::merge_finished_units(const std::string& name) {
  for (bool has_more = true; has_more;)
    ledger_.transact([&] { has_more = campaign(name)->merge_finished_units(kMergedAtOnce); });
}

void Project::save_as_done(Campaign& campaign, UnitRow unit) {
  unit.state = UnitState::kDone;
  ledger_.save(unit);
  campaign.merge_finished_units(kMergedAtOnce);
}

void Project::save_as_failed(UnitRow unit, const std::string& problem) {
  unit.state = ++unit.failures < kMostFailures ? UnitState::kWaiting : UnitState::kFailed;
  unit.problem = problem;
  ledger_.save(unit);
  log::warning("unit {}: {}. {}", unit.number, problem,
               unit.state == UnitState::kWaiting ? "It will be issued again" : "It is given up until `resume`");
}

}  // namespace burro::server
