#include "server/boinc/health.h"

#include <fmt/ranges.h>

#include "server/boinc/apps.h"
#include "server/boinc/daemons.h"
#include "server/boinc/stragglers.h"
#include "server/boinc/tools.h"

namespace burro::server {
namespace {

std::vector<std::string> daemon_warnings(const std::vector<Daemon>& daemons) {
  std::vector<std::string> warnings;
  for (const Daemon& daemon : daemons) {
    if (!daemon.is_running)
      warnings.push_back(fmt::format("the daemon `{}` is not running; run bin/start", daemon.command));
  }
  if (warnings.size() > 1 && warnings.size() == daemons.size()) return {"no daemon is running; run bin/start"};
  return warnings;
}

std::string what_holds_up(const UnitRow& unit, const std::vector<OpenJob>& jobs) {
  if (unit.state == UnitState::kAuditing) return "waits for its audit";
  const std::vector<const OpenJob*> own = JobsByUnit{jobs}.of(unit);
  if (own.empty()) return "has no job";
  const OpenJob& job = *own.back();
  if (job.is_decided) return "waits for the assimilator";
  if (job.awaits_validator) return "waits for the validator";
  return job.has_unsent_copy ? "waits for a volunteer to take a copy of it from " + job.app
                             : fmt::format("is with user {}", job.holder);
}

// By then the unit has been hurried twice.
std::optional<std::string> stall_warning(const Ledger& ledger, const Campaign& campaign,
                                         const std::vector<OpenJob>& jobs) {
  const std::optional<UnitRow> unit = ledger.first_open_unit(campaign.row().id);
  if (!unit) return std::nullopt;
  const Seconds patience = std::max<Seconds>(3 * Patience{ledger, campaign}.with(*unit), std::chrono::minutes{10});
  const Seconds stalled{seconds_since_1970() - campaign.row().advanced};
  if (stalled <= std::min(patience, campaign.policy().deadline)) return std::nullopt;
  return fmt::format("the frontier of {} has stalled for {}: unit {} {}", campaign.row().name, format_duration(stalled),
                     unit->number, what_holds_up(*unit, jobs));
}

void examine_campaigns(Project& project, BoincDatabase& database, Health& health) {
  OpenJobs jobs = database.open_jobs();
  const std::set<std::string> published = database.published_apps();
  for (const std::string& name : project.campaign_names()) {
    const std::unique_ptr<Campaign> campaign = project.campaign(name);
    if (campaign->policy().audit_segments > 0) health.unaudited_uploads[name] = count_awaiting_validator(jobs[name]);
    if (campaign->row().state != CampaignState::kRunning) continue;
    for (const std::string& queue : campaign->queues()) {
      const std::string app = campaign->kind().app_name(queue);
      if (!published.contains(app)) health.troubles[name].push_back(missing_app_warning(name, app));
    }
    if (const std::optional<std::string> stall = stall_warning(project.ledger(), *campaign, jobs[name]))
      health.troubles[name].push_back(*stall);
  }
}

}  // namespace

Health health_of_campaigns(Project& project) {
  Health health;
  try {
    if (std::optional<BoincDatabase> database = BoincDatabase::of(project.root()))
      examine_campaigns(project, *database, health);
  } catch (const std::runtime_error& error) {
    health.warnings.emplace_back(error.what());
  }
  return health;
}

Health health_of_campaigns_and_daemons(Project& project) {
  Health health = health_of_campaigns(project);
  try {
    for (const std::string& warning : daemon_warnings(daemons_of(project.root()))) health.warnings.push_back(warning);
  } catch (const InputError& error) {
    health.warnings = {error.what()};  // config.xml is broken, which explains any other
  }
  return health;
}

}  // namespace burro::server
