#include "server/project/audit.h"

#include <thread>

#include "support/errors.h"
#include "support/files.h"
#include "support/log.h"
#include "support/sha256.h"
#include "worker/run/target_choice.h"

namespace burro::server {

// It waits for a second at most, and returns whether it has the turn.
bool Auditor::wait_for_turn() try {
  const std::filesystem::path folder = project_.folder() / "_audit";
  if (turn_) return true;
  create_folder(folder);
  turn_.emplace(folder);
  return true;
} catch (const UnavailableError&) {
  return false;
}

std::string Auditor::verdict_on(const Campaign& campaign, std::int64_t unit, const std::string& result_text) {
  const std::string digest = sha256(result_text);
  for (bool has_turn = false;; has_turn = wait_for_turn()) {
    if (const std::optional<std::string> known = project_.ledger().verdict(campaign.row().id, unit, digest))
      return *known;
    if (has_turn) break;
  }
  Audit& audit = audit_of_kind_[&campaign.kind()];
  if (!audit) audit = campaign.kind().checker.audit_on(choose_target(device_));
  const Stopwatch stopwatch;
  std::string verdict;
  try {
    log::info("{}, unit {}: {}", campaign.row().name, unit,
              audit(parse_result(result_text), campaign.policy().audit_segments));
  } catch (const WrongResult& error) {
    verdict = error.what();
  }
  project_.ledger().save_verdict(campaign.row().id, unit, digest, verdict);
  ++audits_;
  std::this_thread::sleep_for(stopwatch.elapsed() * (1 / share_ - 1));
  return verdict;
}

bool Auditor::has_verdict_on(const Campaign& campaign, std::int64_t unit, const std::string& result_text) const {
  return project_.ledger().verdict(campaign.row().id, unit, sha256(result_text)).has_value();
}

void Auditor::audit_stored_results() {
  constexpr std::int64_t kOfEachCampaign = 8;  // so that none waits for another's backlog
  for (const std::string& name : project_.campaign_names()) {
    const std::unique_ptr<Campaign> campaign = project_.campaign(name);
    for (const UnitRow& unit : project_.ledger().units(campaign->row().id, UnitState::kAuditing, kOfEachCampaign)) {
      std::string text;
      std::string loss;
      try {
        text = campaign->results().read(unit.digest, kResultName);
      } catch (const InputError& error) {
        loss = error.what();
      }
      project_.note_audit(name, unit.number, loss.empty() ? verdict_on(*campaign, unit.number, text) : loss);
      ++audits_;
    }
  }
}

Json audit_capacity(const Campaign& campaign, const std::string& device, double share) {
  const Policy policy = campaign.policy();
  if (policy.audit_segments == 0) return nullptr;
  const Target target = choose_target(device);
  const AuditTrial trial = campaign.try_audit(target).value();
  const double units_per_second = share / trial.time.count();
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
