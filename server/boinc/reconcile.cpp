#include "server/boinc/reconcile.h"

#include "server/project/referee.h"

namespace burro::server {
namespace {

// The assimilator writes to the ledger before BOINC closes a job, so a unit that is out without one has lost it.
// Returns the numbers of the units that are out.
std::set<std::int64_t> take_back_units_without_jobs(Project& project, const Campaign& campaign,
                                                    const JobsByUnit& jobs) {
  Ledger& ledger = project.ledger();
  std::set<std::int64_t> out;
  for (const UnitState state : {UnitState::kIssued, UnitState::kIssuing}) {
    for (const UnitKey& key : ledger.keys(campaign.row().id, state)) {
      const bool has_job = !jobs.of(key).empty();
      if (has_job) out.insert(key.number);
      if (has_job && state == UnitState::kIssued) continue;
      UnitRow unit = ledger.unit(campaign.row().id, key.number).value();
      if (!has_job && state == UnitState::kIssued && campaign.row().state != CampaignState::kCancelled &&
          !jobs.has_cancelled(key.number))
        unit.problem = "its job ended without a result that counts";
      unit.state = UnitState::kIssued;
      has_job ? ledger.save(unit) : project.take_back(campaign, std::move(unit));
    }
  }
  return out;
}

void adopt_job(Ledger& ledger, const Campaign& campaign, const OpenJob& job) {
  std::optional<UnitRow> unit = ledger.unit(campaign.row().id, job.name.unit);
  if (!unit || unit->state != UnitState::kWaiting || !job.name.is_for(unit->digest)) return;
  if (job.name.serial < unit->least_serial) return;
  unit->state = UnitState::kIssued;
  unit->serial = std::max(unit->serial, job.name.serial);
  ledger.save(*unit);
}

}  // namespace

JobsByUnit::JobsByUnit(const std::vector<OpenJob>& jobs) {
  for (const OpenJob& job : jobs) {
    if (job.is_cancelled) {
      cancelled_.insert(job.name.unit);
    } else {
      jobs_.emplace(job.name.unit, &job);
    }
  }
}

std::vector<const OpenJob*> JobsByUnit::of(const UnitKey& unit) const {
  std::vector<const OpenJob*> found;
  for (auto [entry, end] = jobs_.equal_range(unit.number); entry != end; ++entry) {
    const JobName& name = entry->second->name;
    if (name.is_for(unit.digest) && name.serial >= unit.least_serial) found.push_back(entry->second);
  }
  return found;
}

void reconcile(Project& project, const std::string& name, const std::vector<OpenJob>& jobs) {
  std::set<std::string> tags;
  for (const OpenJob& job : jobs) tags.insert(job.name.tag);
  project.ledger().transact([&] {
    const std::unique_ptr<Campaign> campaign = project.campaign(name);
    const std::int64_t known = project.ledger().last_number(campaign->row().id);
    campaign->make_certain_units([&](const std::string& digest) {
      return tags.contains(digest.substr(0, JobName::kTagDigits)) || campaign->results().find(digest);
    });
    const std::set<std::int64_t> out = take_back_units_without_jobs(project, *campaign, JobsByUnit{jobs});
    for (const OpenJob& job : jobs) {
      if (!job.is_decided && !out.contains(job.name.unit)) adopt_job(project.ledger(), *campaign, job);
    }
    if (project.ledger().last_number(campaign->row().id) > known) Referee{project}.accept_stored_results(name);
    if (campaign->row().state != CampaignState::kCancelled) return;
    for (UnitRow& unit : project.ledger().units(campaign->row().id, UnitState::kWaiting))
      project.take_back(*campaign, std::move(unit));
  });
  project.merge_finished_units(name);
}

}  // namespace burro::server
