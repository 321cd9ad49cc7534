#include "server/boinc/feed.h"

#include <cmath>

#include "server/boinc/apps.h"
#include "server/boinc/certificates.h"
#include "server/boinc/job_maker.h"
#include "server/boinc/privacy.h"
#include "server/boinc/sanctions.h"
#include "server/boinc/staging_record.h"
#include "server/boinc/sticky_files.h"
#include "server/boinc/stragglers.h"
#include "server/boinc/tools.h"
#include "server/project/referee.h"
#include "support/log.h"
#include "support/system.h"

namespace burro::server {
namespace {

// Only the holder of this folder's lock makes jobs.
std::filesystem::path outbox_of(const Project& project) {
  std::filesystem::path outbox = project.folder() / "_outbox";
  create_folder(outbox);
  return outbox;
}

class Feeder {
 public:
  explicit Feeder(Project& project)
      : project_{project},
        database_{required_database(project.root())},
        lock_{outbox_of(project)},
        jobs_{database_.open_jobs()},
        published_apps_{database_.published_apps()} {}

  void feed(std::int64_t jobs, Seconds time_to_cancel) {
    attempt("the certificates", [&] { require_certificates_when_possible(project_.root(), database_); });
    attempt("the sanctions", [&] { apply_sanctions(); });
    attempt("the profiles", [&] { sync_profiles(project_.ledger(), database_); });
    attempt("the overlooked jobs", [&] { validate_overlooked_jobs(); });
    double highest_priority = 0;
    for_each_campaign([&](const std::string& name) {
      recall_unsent_jobs(name);
      reconcile(project_, name, jobs_[name]);
      const std::unique_ptr<Campaign> campaign = project_.campaign(name);
      if (campaign->row().state == CampaignState::kRunning && !campaign->queues().empty())
        highest_priority = std::max(highest_priority, campaign->policy().priority);
      if (campaign->row().has_sticky_files && jobs_[name].empty() && project_.has_ended(*campaign))
        release_sticky_files(project_, *campaign);
    });
    for_each_campaign([&](const std::string& name) {
      const std::unique_ptr<Campaign> campaign = project_.campaign(name);
      if (campaign->row().state != CampaignState::kRunning) return;
      const double share = campaign->policy().priority / std::max(highest_priority, campaign->policy().priority);
      hurry(*campaign);
      top_up(*campaign, static_cast<std::int64_t>(std::ceil(share * static_cast<double>(jobs))));
    });
    const Stopwatch cancelling;
    for_each_campaign([&](const std::string& name) {
      if (project_.campaign(name)->row().state == CampaignState::kCancelled)
        cancel_jobs(name, time_to_cancel - cancelling.elapsed(), is_fruitless);
    });
    StagingRecord{outbox_of(project_)}.withdraw_orphans(project_, database_);
    if (trouble_) std::rethrow_exception(trouble_);
  }

 private:
  // What has had an error is left alone for the rest of the round.
  void attempt(const std::string& name, const std::function<void()>& step) try {
    if (!troubled_.contains(name)) step();
  } catch (const std::exception& error) {
    troubled_.insert(name);
    if (trouble_) log::warning("{}: {}", name, error.what());
    if (!trouble_) trouble_ = std::current_exception();
  }

  void for_each_campaign(const std::function<void(const std::string&)>& step) {
    for (const std::string& name : project_.campaign_names()) attempt(name, [&] { step(name); });
  }

  void apply_sanctions() {
    apply_rulings(project_.ledger(), database_);
    for (const Volunteer& suspect : project_.ledger().volunteers().suspects()) {
      if (suspect.is_banned) apply_ban(database_, suspect.user);
    }
  }

  // The validator's query has no order. Where it mixes the copies of several jobs, it takes each job for one with too
  // few. A job that is alone in the query cannot be mixed up, so each app gets one a round.
  void validate_overlooked_jobs() {
    std::set<std::string> apps;
    for (const auto& [name, jobs] : jobs_) {
      for (const OpenJob& job : jobs) {
        if (job.is_overlooked && apps.insert(job.app).second) database_.validate_again(job);
      }
    }
  }

  // Their units wait again, for `resume` or for jobs by the present policy.
  void recall_unsent_jobs(const std::string& name) {
    const CampaignRow row = project_.campaign(name)->row();
    if (row.state != CampaignState::kPaused && !row.has_stale_jobs) return;
    cancel_jobs(name, Seconds::max(), [](const OpenJob& job) { return !job.is_decided && job.is_untouched; });
    if (!row.has_stale_jobs) return;
    project_.ledger().transact([&] {
      CampaignRow latest = project_.campaign(name)->row();
      latest.has_stale_jobs = false;
      project_.ledger().save(latest);
    });
  }

  void hurry(const Campaign& campaign) {
    std::vector<UnitRow> units = stragglers(project_.ledger(), campaign, jobs_[campaign.row().name]);
    for (UnitRow& unit : units) unit.queue = campaign.queue_to_hurry(unit);
    std::erase_if(units,
                  [&](const UnitRow& unit) { return !published_apps_.contains(campaign.kind().app_name(unit.queue)); });
    if (!units.empty())
      log::info("{}: hurrying {} overdue units, from {} on", campaign.row().name, units.size(), units.front().number);
    make_jobs(project_, database_, campaign, outbox_of(project_), std::move(units));
  }

  void top_up(const Campaign& campaign, std::int64_t target) {
    const std::vector<OpenJob>& open = jobs_[campaign.row().name];
    if (project_.ledger().count(campaign.row().id, UnitState::kAuditing) >= std::max<std::int64_t>(target, 1)) return;
    const JobsByUnit by_unit{open};
    for (const std::string& queue : campaign.queues()) {
      const std::string app = campaign.kind().app_name(queue);
      if (!published_apps_.contains(app)) {
        log::warning("{}", missing_app_warning(campaign.row().name, app));
        continue;
      }
      const std::int64_t unsent =
          std::ranges::count_if(open, [&](const OpenJob& job) { return job.app == app && job.has_unsent_copy; });
      std::vector<UnitRow> units = Referee{project_}.waiting_units(campaign.row().name, target - unsent, queue);
      // A ledger from a backup makes units again that BOINC has jobs for. The next round adopts those.
      std::erase_if(units, [&](const UnitRow& unit) { return !by_unit.of(unit).empty(); });
      make_jobs(project_, database_, campaign, outbox_of(project_), std::move(units));
    }
  }

  // A job with a returned copy runs to its end, or that copy would earn nothing.
  static bool is_fruitless(const OpenJob& job) { return !job.is_decided && !job.has_returned_copy; }

  // BOINC's tool takes a span of ids, which may reach across the campaign's own finished jobs. The newest go first,
  // since those are the unsent ones.
  void cancel_jobs(const std::string& name, Seconds time, bool (*is_unwanted)(const OpenJob&)) {
    const Stopwatch stopwatch;
    if (std::none_of(jobs_[name].begin(), jobs_[name].end(), is_unwanted)) return;
    std::set<std::int64_t> ids;
    for (OpenJobs latest = database_.open_jobs(); const OpenJob& job : latest[name]) {
      if (is_unwanted(job)) ids.insert(job.id);
    }
    if (ids.empty()) return;
    std::set<std::int64_t> spared = database_.ids_to_spare(name, *ids.begin(), *ids.rbegin());
    for (const std::int64_t id : ids) spared.erase(id);
    spared.insert(0);
    const std::size_t count = ids.size();
    do {
      const std::int64_t last = *ids.rbegin();
      const auto first = ids.upper_bound(*std::prev(spared.lower_bound(last)));
      run_tool(project_.root(), {"cancel_jobs", std::to_string(*first), std::to_string(last)});
      ids.erase(first, ids.end());
    } while (!ids.empty() && stopwatch.elapsed() < time);
    log::info("{}: cancelled {} of {} jobs", name, count - ids.size(), count);
    jobs_[name] = database_.open_jobs()[name];
    reconcile(project_, name, jobs_[name]);
    close_cancelled_jobs(jobs_[name]);
  }

  // The ledger has their units back. The assimilator would start a process for each, while other campaigns' results
  // wait.
  void close_cancelled_jobs(const std::vector<OpenJob>& jobs) {
    std::string ids = "0";
    for (const OpenJob& job : jobs) ids += job.is_cancelled ? fmt::format(",{}", job.id) : "";
    database_.query(fmt::format(R"(
UPDATE workunit SET assimilate_state = 2, transition_time = UNIX_TIMESTAMP() WHERE id IN ({}) AND canonical_resultid = 0)",
                                ids));
  }

  Project& project_;
  BoincDatabase database_;
  system::FolderLock lock_;
  OpenJobs jobs_;  // as they were at the start, or after cancelling
  std::set<std::string> published_apps_;
  std::set<std::string> troubled_;
  std::exception_ptr trouble_;
};

}  // namespace

void feed(Project& project, std::int64_t jobs, Seconds time_to_cancel) { Feeder{project}.feed(jobs, time_to_cancel); }

void catch_up(Project& project) {
  const system::FolderLock lock{outbox_of(project)};
  for (const std::string& name : project.campaign_names()) {
    Referee{project}.accept_stored_results(name);
    project.merge_finished_units(name);
  }
  std::optional<BoincDatabase> database = BoincDatabase::of(project.root());
  if (!database) return;
  OpenJobs jobs = database->open_jobs();
  for (const std::string& name : project.campaign_names()) reconcile(project, name, jobs[name]);
  sync_profiles(project.ledger(), *database);
}

}  // namespace burro::server
