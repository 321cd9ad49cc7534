#include "server/project/standing.h"

namespace burro::server {

void add_contribution(Provenance& provenance, const Contribution& copy) {
  std::vector<Contribution>& all = provenance.contributions;
  const auto same = std::ranges::find(all, copy.user, &Contribution::user);
  if (same == all.end()) return all.push_back(copy);
  if (same->received < copy.received) *same = copy;
}

std::optional<Provenance> standing_result(const Ledger& ledger, const Campaign& campaign, const std::string& unit) {
  std::optional<Provenance> provenance = campaign.results().find(unit);
  if (!provenance || provenance->contributions.empty()) return provenance;
  const Volunteers volunteers = ledger.volunteers();
  std::size_t to_beat = volunteers.vouch_for(provenance->contributions) ? 0 : 1;
  std::map<std::string, std::vector<Contribution>> rivals;
  for (const Claim& claim : ledger.claims().on(campaign.row().id, unit)) {
    if (claim.result == provenance->result) {
      add_contribution(*provenance, claim.from);
    } else {
      rivals[claim.result].push_back(claim.from);
    }
  }
  for (const auto& [result, copies] : rivals) to_beat = std::max(to_beat, volunteers.votes_of(copies));
  return volunteers.votes_of(provenance->contributions) > to_beat ? provenance : std::nullopt;
}

void derive_figures(const Ledger& ledger, const Campaign& campaign, const Provenance& provenance, UnitRow& unit) {
  if (campaign.results().has(unit.digest, kResultName))
    unit.summary = campaign.summary_of(parse_result(campaign.results().read(unit.digest, kResultName)));
  unit.finished = provenance.finished;
  unit.audited = provenance.audited;
  for (const Contribution& one : provenance.contributions)
    unit.turnaround = std::max({unit.turnaround, one.received - one.sent, std::int64_t{1}});
  ledger.volunteers().set_contributions(unit.campaign, unit.number, provenance.contributions);
}

}  // namespace burro::server
