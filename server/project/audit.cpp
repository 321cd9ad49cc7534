#include "server/project/audit.h"

#include <thread>

#include "support/errors.h"
#include "support/log.h"
#include "worker/run/target_choice.h"

namespace burro::server {
namespace {

std::optional<std::string> problem_found(const Campaign& campaign, const UnitRow& unit, const Target& target) try {
  const Json result = parse_result(campaign.folder().output(unit, campaign.kind(), kResultName).read());
  log::info("{}, unit {}: {}", campaign.row().name, unit.number,
            campaign.kind().checker.audit(result, campaign.policy().audit_segments, target));
  return std::nullopt;
} catch (const WrongResult& error) {
  return error.what();
} catch (const InputError& error) {
  return error.what();  // our copy is lost
}

}  // namespace

void audit_results(Project& project, const std::string& device, double share) {
  constexpr std::int64_t kTurn = 8;  // so that no campaign waits for another's backlog
  std::optional<Target> target;
  for (bool found_any = true; std::exchange(found_any, false);) {
    for (const std::string& name : project.campaign_names()) {
      const std::unique_ptr<Campaign> campaign = project.campaign(name);
      for (const UnitRow& unit : project.ledger().units(campaign->row().id, UnitState::kAuditing, kTurn)) {
        const Stopwatch stopwatch;
        if (!target) target = choose_target(device);
        project.note_audit(name, unit.number, problem_found(*campaign, unit, *target));
        std::this_thread::sleep_for(stopwatch.elapsed() * (1 / share - 1));
        found_any = true;
      }
    }
  }
}

}  // namespace burro::server
