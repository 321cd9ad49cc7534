#include "server/project/audit.h"

#include <future>
#include <thread>

#include "server/project/referee.h"
#include "support/files.h"
#include "support/log.h"
#include "support/scope_exit.h"
#include "support/system.h"
#include "worker/run/target_choice.h"

namespace burro::server {
namespace {

// Users take turns, so that one with many results holds up no other.
std::optional<UnitRow> next_to_audit(const Ledger& ledger, const std::string& name, std::int64_t& last_user) {
  const std::optional<CampaignRow> row = ledger.campaign(name);
  if (!row) return std::nullopt;
  const std::map<std::int64_t, std::int64_t> firsts = ledger.first_to_audit_by_user(row->id);
  if (firsts.empty()) return std::nullopt;
  const auto later = firsts.upper_bound(last_user);
  const auto& [user, number] = later == firsts.end() ? *firsts.begin() : *later;
  last_user = user;
  return ledger.unit(row->id, number);
}

// Audits one campaign's results until none waits. `rest` gets the time that each audit took.
void audit_results_of(const std::filesystem::path& root, const std::string& name, const std::string& device,
                      const std::function<void(Seconds)>& rest) {
  Project project{root};
  const std::filesystem::path folder = project.folder() / "_audit" / name;
  create_folder(folder);
  const system::FolderLock lock{folder};
  Audit audit;
  std::int64_t last_user = -1;
  while (const std::optional<UnitRow> unit = next_to_audit(project.ledger(), name, last_user)) {
    const std::unique_ptr<Campaign> campaign = project.campaign(name);
    if (!audit) audit = campaign->kind().checker.audit_on(choose_target(device));
    const std::string result = campaign->results().find(unit->digest).value_or(Provenance{}).result;
    const std::string text = campaign->results().read(unit->digest, kResultName);
    const Stopwatch stopwatch;
    std::string verdict;
    try {
      log::info("{}, unit {}: {}", name, unit->number, audit(parse_result(text), campaign->policy().audit_segments));
    } catch (const WrongResult& error) {
      verdict = error.what();
    }
    Referee{project}.note_audit(name, unit->number, result, verdict);
    rest(stopwatch.elapsed());
  }
}

}  // namespace

// A campaign whose audits fail is tried again in a minute, and the others go on meanwhile.
void audit_waiting_results(Project& project, const std::string& device, double share) {
  constexpr Seconds kPauseAfterTrouble{60};
  std::atomic<int> at_work = 0;
  const auto audit_campaign = [&](const std::string& name) {
    ++at_work;
    const ScopeExit leave{[&] { --at_work; }};
    audit_results_of(project.root(), name, device,
                     [&](Seconds took) { std::this_thread::sleep_for(took * (at_work / share - 1)); });
  };
  std::map<std::string, std::future<void>> threads;
  std::map<std::string, Stopwatch> troubled;
  std::exception_ptr trouble;
  do {
    for (const CampaignRow& row : project.ledger().campaigns()) {
      if (troubled.contains(row.name) && troubled[row.name].elapsed() < kPauseAfterTrouble) continue;
      if (!threads.contains(row.name) && !project.ledger().units(row.id, UnitState::kAuditing, 1).empty())
        threads[row.name] = std::async(std::launch::async, audit_campaign, row.name);
    }
    for (auto thread = threads.begin(); thread != threads.end();) {
      if (thread->second.wait_for(Seconds{0.5} / threads.size()) != std::future_status::ready) {
        ++thread;
        continue;
      }
      try {
        thread->second.get();
      } catch (const std::exception& error) {
        if (threads.size() > 1) log::warning("{}: {}", thread->first, error.what());
        troubled[thread->first].restart();
        trouble = std::current_exception();
      }
      thread = threads.erase(thread);
    }
  } while (!threads.empty());
  if (trouble) std::rethrow_exception(trouble);
}

Json audit_capacity(const Campaign& campaign, const std::string& device, double share) {
  const Policy policy = campaign.policy();
  if (policy.audit_segments == 0) return nullptr;
  const Target target = choose_target(device);
  const AuditTrial trial = campaign.try_audit(target).value();
  const double units_per_second = share * static_cast<double>(policy.audit_one_in) / trial.time.count();
  // Equal copies share one audit.
  const double copies_per_second = units_per_second * static_cast<double>(policy.is_adaptive ? 1 : policy.copies);
  return {{"device", target_name(target)},
          {"share", share},
          {"seconds", trial.time.count()},
          {"units_per_hour", 3600 * units_per_second},
          {"h200_hosts", copies_per_second * trial.unit.flops / kFlopsOfH200},
          {"cpu_cores", copies_per_second * trial.unit.core_seconds}};
}

std::string audit_capacity_text(const Json& capacity) {
  const auto count = [&](const char* key) { return format_count(capacity.at(key)); };
  return fmt::format(
      "An audit takes about {} on {}. At a share of {} of the time, audits keep up with {} units an hour: "
      "the work of {} hosts with an H200, or of {} CPU cores.\n",
      format_duration(Seconds{capacity.at("seconds").get<double>()}), capacity.at("device").get<std::string>(),
      capacity.at("share").get<double>(), count("units_per_hour"), count("h200_hosts"), count("cpu_cores"));
}

}  // namespace burro::server
