#include "server/boinc/health.h"

#include "server/boinc/account_limit.h"
#include "server/boinc/apps.h"
#include "server/boinc/catalogue.h"
#include "server/boinc/certificates.h"
#include "server/boinc/daemons.h"
#include "server/boinc/settings.h"
#include "server/boinc/stragglers.h"
#include "server/boinc/tools.h"
#include "support/log.h"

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

// Results stay out of the answer until they are audited.
std::optional<std::string> backlog_warning(const Ledger& ledger, const Campaign& campaign) {
  constexpr std::int64_t kLongBacklog = 100;
  const std::int64_t backlog = ledger.count(campaign.row().id, UnitState::kAuditing);
  if (backlog < kLongBacklog) return std::nullopt;
  return fmt::format("{} results of {} wait for their audit; raise the --share of burro_audit, or audit fewer segments",
                     backlog, campaign.row().name);
}

// With less than 1 GB free, BOINC refuses every upload.
std::vector<std::string> disk_warnings(const Project& project, const ConfigFile& config) {
  constexpr std::uint64_t kLowDisk = std::uint64_t{2} << 30;
  std::vector<std::string> warnings;
  std::set<std::uintmax_t> disks;  // known by their sizes
  for (const std::filesystem::path& folder :
       {project.folder(), config.folder("upload_dir", "upload"), config.folder("download_dir", "download")}) {
    std::error_code error;
    const std::filesystem::space_info space = std::filesystem::space(folder, error);
    if (error || space.available >= kLowDisk || !disks.insert(space.capacity).second) continue;
    warnings.push_back(fmt::format("the disk of {} has only {} free", folder.string(), format_bytes(space.available)));
  }
  return warnings;
}

// The lack of a database is reported elsewhere.
std::vector<std::string> server_warnings(const Project& project) {
  const ConfigFile config{project.root()};
  std::vector<std::string> warnings = daemon_warnings(daemons_of(project.root()));
  const auto add = [&](const std::vector<std::string>& more) {
    warnings.insert(warnings.end(), more.begin(), more.end());
  };
  add(disk_warnings(project, config));
  add(unsafe_scheduler_settings(config));
  if (const std::optional<std::string> warning = account_limit_warning(config)) warnings.push_back(*warning);
  std::optional<std::string> certificates = certificate_warning(config, nullptr);
  try {
    if (std::optional<BoincDatabase> database = BoincDatabase::of(project.root())) {
      certificates = certificate_warning(config, &*database);
      add(Catalogue{*database}.warnings());
    }
  } catch (const MachineError& error) {
    log::detail("{}", error.what());
  }
  if (certificates) warnings.push_back(*certificates);
  return warnings;
}

void examine_campaigns(Project& project, Health& health) try {
  std::optional<BoincDatabase> database = BoincDatabase::of(project.root());
  if (!database) return;
  OpenJobs jobs = database->open_jobs();
  const std::set<std::string> published = database->published_apps();
  for (const std::string& name : project.campaign_names()) {
    const std::unique_ptr<Campaign> campaign = project.campaign(name);
    if (const std::optional<std::string> backlog = backlog_warning(project.ledger(), *campaign))
      health.troubles[name].push_back(*backlog);
    if (campaign->row().state != CampaignState::kRunning) continue;
    for (const std::string& queue : campaign->queues()) {
      const std::string app = campaign->kind().app_name(queue);
      if (!published.contains(app)) health.troubles[name].push_back(missing_app_warning(name, app));
    }
    if (const std::optional<std::string> stall = stall_warning(project.ledger(), *campaign, jobs[name]))
      health.troubles[name].push_back(*stall);
  }
} catch (const std::runtime_error& error) {
  health.warnings.emplace_back(error.what());
}

}  // namespace

Health health_of(Project& project) {
  Health health;
  examine_campaigns(project, health);
  if (!is_boinc_project(project.root())) return health;
  try {
    for (const std::string& warning : server_warnings(project)) health.warnings.push_back(warning);
  } catch (const InputError& error) {
    health.warnings = {error.what()};  // config.xml is broken, which explains any other
  }
  return health;
}

}  // namespace burro::server
