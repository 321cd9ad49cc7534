#include "server/project/standings.h"

#include <fmt/core.h>

#include <limits>

#include "server/campaigns/sweep/leaderboard.h"
#include "worker/best_find.h"
#include "worker/jobs/collatz/spelling.h"

namespace burro::server {
namespace {

// What one volunteer has done in one campaign.
struct Standing {
  std::int64_t units = 0;
  double core_seconds = 0;
  Json best_start;                                              // of a search
  double least_cost = std::numeric_limits<double>::infinity();  // of a sweep
  std::string best;

  void add(const UnitRow& unit, const std::string& measure) {
    ++units;
    core_seconds += unit.needs.core_seconds;
    if (const Json found = best_start_in(unit.summary);
        !found.is_null() && (best_start.is_null() || collatz::value_in(found) > collatz::value_in(best_start))) {
      best = feat_of(best_start = found);
    }
    if (!measure.empty() && cost_of(unit, measure) < least_cost) {
      least_cost = cost_of(unit, measure);
      best = fmt::format("A net with {} {:.4g}", measure, unit.summary.at("figures").at(measure).get<double>());
    }
  }
};

std::map<std::int64_t, Standing> standings_in(Ledger& ledger, std::int64_t campaign, const std::string& measure) {
  std::map<std::int64_t, Standing> by_user;
  std::optional<UnitRow> unit;
  ledger.volunteers().for_each_contribution(campaign, [&](std::int64_t number, const Contribution& one) {
    if (!unit || unit->number != number) unit = ledger.unit(campaign, number);
    if (unit && unit->state == UnitState::kDone && !one.profile.name.empty()) by_user[one.user].add(*unit, measure);
  });
  return by_user;
}

// A range's records and candidates, or the places on a sweep's leaderboard, each with its unit. The best comes first.
std::vector<std::pair<std::int64_t, std::string>> honours_in(const Json& facts) {
  std::vector<std::pair<std::int64_t, std::string>> honours;
  std::map<Json, std::int64_t> unit_of_start;
  for (const Json& finder : facts.value("finders", Json{})) unit_of_start[finder.at("start")] = finder.at("unit");
  const auto add = [&](const Json& owner, const char* list, const char* remark) {
    if (!owner.contains(list)) return;
    for (auto entry = owner[list].rbegin(); entry != owner[list].rend(); ++entry)
      honours.emplace_back(unit_of_start[entry->at("start")], feat_of(*entry) + remark);
  };
  for (const Json& owner : {facts, facts.value("glides", Json{}), facts.value("peaks", Json{})}) {
    add(owner, "records", "");
    add(owner, "candidates", " (a candidate for a record)");
  }
  for (const Json& entry : facts.value("leaderboard", Json{}))
    honours.emplace_back(entry.at("unit"), fmt::format("Place {} on the leaderboard", honours.size() + 1));
  return honours;
}

void add_campaign(Ledger& ledger, const Campaign& campaign, std::map<std::int64_t, Json>& lists) {
  const std::int64_t id = campaign.row().id;
  const Json facts = campaign.overview().facts;
  const std::map<std::int64_t, Standing> standings = standings_in(ledger, id, facts.value("measure", ""));
  std::map<std::int64_t, std::vector<std::string>> records;
  for (const auto& [unit, text] : honours_in(facts)) {
    for (const Contribution& one : ledger.volunteers().contributions(id, unit)) records[one.user].push_back(text);
  }
  std::vector<double> most_work_first;
  for (const auto& [user, standing] : standings) most_work_first.push_back(standing.core_seconds);
  std::ranges::sort(most_work_first, std::greater{});
  for (const auto& [user, standing] : standings) {
    const auto ahead = std::ranges::lower_bound(most_work_first, standing.core_seconds, std::greater{});
    lists[user].push_back({{"campaign", campaign.row().name},
                           {"rank", ahead - most_work_first.begin() + 1},
                           {"volunteers", standings.size()},
                           {"units", standing.units},
                           {"best", standing.best},
                           {"records", records[user]}});
  }
}

}  // namespace

std::string standings_text(Project& project) {
  std::map<std::int64_t, Json> lists;
  for (const std::string& name : project.campaign_names())
    add_campaign(project.ledger(), *project.campaign(name), lists);
  std::string text;
  for (const auto& [user, list] : lists) text += Json::array({user, list}).dump() + "\n";
  return text;
}

}  // namespace burro::server
