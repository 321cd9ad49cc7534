#include "server/project/withdrawal.h"

#include <fmt/core.h>

namespace burro::server {

void withdraw(Project& project, const Campaign& campaign, UnitRow unit, const std::string& problem) {
  unit.is_withdrawn = unit.is_withdrawn || unit.state == UnitState::kDone;
  unit.problem = problem;
  project.ledger().forget_result(unit);
  project.take_back(campaign, std::move(unit));
}

void merge_again(Ledger& ledger, Campaign& campaign) {
  campaign.unmerge();
  campaign.merge_finished_units(Project::kMergedInOneTransaction);
  ledger.note_advance(campaign.row().id);
}

std::map<std::string, std::int64_t> withdraw_results_of(Project& project, std::int64_t user) {
  Ledger& ledger = project.ledger();
  std::map<std::string, std::int64_t> counts;
  ledger.transact([&] {
    for (const std::string& name : project.campaign_names()) {
      const std::unique_ptr<Campaign> campaign = project.campaign(name);
      const std::int64_t id = campaign->row().id;
      for (const std::int64_t number : ledger.volunteers().units_of(user, id)) {
        if (ledger.volunteers().vouch_for(ledger.volunteers().contributions(id, number))) continue;
        withdraw(project, *campaign, ledger.unit(id, number).value(),
                 fmt::format("its result rested on user {}, who is not trusted", user));
        ++counts[name];
      }
      if (counts.contains(name)) merge_again(ledger, *campaign);
    }
  });
  return counts;
}

}  // namespace burro::server
