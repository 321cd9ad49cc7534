#include "server/project/referee.h"

#include "server/project/standing.h"
#include "server/project/withdrawal.h"
#include "support/log.h"
#include "support/sha256.h"

namespace burro::server {
namespace {

constexpr std::int64_t kMergedAtOnce = 100;

}  // namespace

// Withdrawing changes other campaigns' rows, so it waits until `change` has let go of its own. The ledger is committed
// before a result is erased, so that it never lists one that is gone.
void Referee::transact(const std::function<void()>& change) {
  ledger_.transact([&] {
    change();
    for (const std::int64_t user : std::exchange(newly_doubted_, {})) {
      for (const auto& [name, count] : withdraw_results_of(project_, user))
        log::warning("{}: {} of its units rested on user {} alone, and will be done again", name, count, user);
    }
  });
  for (const auto& [store, digest] : std::exchange(unwanted_, {})) ResultStore{store}.erase(digest);
}

// The store is written before the ledger. After a crash between the two, the result is found there.
void Referee::accept(const std::string& name, std::int64_t number, const Delivery& delivery) {
  const std::string& text = delivery.outputs.at(std::string{kResultName});
  const Json result = parse_result(text);
  const std::string digest = unit_digest(result.at("unit"));
  const auto unit_of = [&](const Campaign& campaign) {
    std::optional<UnitRow> unit = ledger_.unit(campaign.row().id, number);
    return unit && unit->digest == digest ? unit : std::nullopt;
  };
  const std::unique_ptr<Campaign> found = project_.campaign(name);
  const std::optional<UnitRow> before = unit_of(*found);
  const bool is_superseded = before && delivery.serial.value_or(before->least_serial) < before->least_serial;
  if (is_superseded && !ledger_.volunteers().vouch_for(delivery.contributions)) return;
  if (!is_superseded && !(before && before->has_result())) store(*found, digest, before, delivery);

  std::vector<Claim> claims = delivery.outvoted;
  for (const Contribution& one : delivery.contributions) claims.push_back({one, sha256(text), /*is_paid=*/true});
  transact([&] {
    const std::unique_ptr<Campaign> campaign = project_.campaign(name);
    const std::optional<UnitRow> unit = unit_of(*campaign);
    if (!unit) return;
    const std::vector<Contribution> known = ledger_.volunteers().contributions(unit->campaign, number);
    if (weigh(*campaign, *unit, claims, sha256(text)) != Reception::kAgrees) return;
    for (const Contribution& one : delivery.contributions) {
      if (std::ranges::count(known, one.user, &Contribution::user) == 0) note_work(*campaign, *unit, one, result);
    }
  });
}

// Those who gave the same result before stay among its finders.
void Referee::store(const Campaign& campaign, const std::string& digest, const std::optional<UnitRow>& unit,
                    const Delivery& delivery) {
  const std::string result = sha256(delivery.outputs.at(std::string{kResultName}));
  if (standing_result(ledger_, campaign, digest) && campaign.results().has(digest, kResultName)) return;
  const Policy policy = campaign.policy();
  Provenance provenance{
      .finished = seconds_since_1970(), .needs_audit = delivery.serial && policy.draws_audit(), .result = result};
  const std::optional<Provenance> earlier = campaign.results().find(digest);
  if (earlier && earlier->result == result && delivery.serial) provenance.contributions = earlier->contributions;
  for (const Contribution& one : delivery.contributions) add_contribution(provenance, one);
  if (earlier) campaign.results().erase(digest);
  campaign.results().add(digest, unit ? campaign.stored_form(*unit, delivery.outputs) : delivery.outputs, provenance);
}

Referee::Reception Referee::weigh_late_copy(const std::string& name, std::int64_t number, const Claim& claim) {
  Reception reception = Reception::kUndecided;
  transact([&] {
    const std::unique_ptr<Campaign> campaign = project_.campaign(name);
    if (const std::optional<UnitRow> unit = ledger_.unit(campaign->row().id, number))
      reception = weigh(*campaign, *unit, {claim}, claim.result);
  });
  return reception;
}

// Returns how `result` fares once the claims have been heard.
Referee::Reception Referee::weigh(Campaign& campaign, UnitRow unit, const std::vector<Claim>& claims,
                                  const std::string& result) {
  for (const Claim& claim : claims) ledger_.claims().add(unit.campaign, unit.digest, claim);
  const std::optional<Provenance> stored = campaign.results().find(unit.digest);
  if (!stored) return Reception::kUndecided;
  const std::optional<Provenance> standing = standing_result(ledger_, campaign, unit.digest);
  const bool differs = stored->result != result;
  // Without volunteers on both sides there are no votes to count.
  const bool is_uncountable = differs && unit.has_result() && (claims.empty() || stored->contributions.empty());
  if (!standing || is_uncountable) {
    const bool is_contested = is_uncountable || ledger_.volunteers().vouch_for(stored->contributions);
    if (!is_contested) return Reception::kUndecided;
    for (const Contribution& one : stored->contributions)
      ledger_.claims().add(unit.campaign, unit.digest, {one, stored->result, /*is_paid=*/true});
    log::warning("{}, unit {}: two of its results differ. A further one will decide", campaign.row().name, unit.number);
    unwanted_.emplace_back(campaign.folder().results(), unit.digest);
    withdraw(project_, campaign, unit, "two of its results differed");
    if (unit.state == UnitState::kDone) merge_again(ledger_, campaign);
    return Reception::kUndecided;
  }
  if (!unit.has_result()) {
    accept_stored_result(campaign, std::move(unit));
  } else {
    campaign.results().set_provenance(unit.digest, *standing);
    ledger_.volunteers().set_contributions(unit.campaign, unit.number, standing->contributions);
    if (unit.state == UnitState::kDone) settle_claims(unit, *standing);
  }
  return differs ? Reception::kOutvoted : Reception::kAgrees;
}

void Referee::note_work(const Campaign& campaign, const UnitRow& unit, const Contribution& copy, const Json& result) {
  Volunteers volunteers = ledger_.volunteers();
  if (const std::optional<Finds> finds = campaign.finds_in(result); finds && volunteers.note_finds(copy, *finds)) {
    log::warning("user {}, host {}, has listed too few long glides to have done the work", copy.user, copy.host);
    return note_refuted(copy.user, /*copy=*/0);
  }
  if (volunteers.with_id(copy.user).probation == 0) return;
  if (volunteers.votes_of(volunteers.contributions(unit.campaign, unit.number)) < 2) return;
  volunteers.change(copy.user, [](Volunteer& volunteer) {
    if (--volunteer.probation == 0) volunteer.end_probation();
  });
}

// A cancelled campaign is not audited, so a result that needs an audit waits for `resume`.
bool Referee::accept_stored_result(Campaign& campaign, UnitRow unit) {
  const std::optional<Provenance> provenance = standing_result(ledger_, campaign, unit.digest);
  if (!provenance || !campaign.results().has(unit.digest, kResultName)) return false;
  if (provenance->needs_audit && campaign.row().state == CampaignState::kCancelled) {
    project_.take_back(campaign, std::move(unit));
    return false;
  }
  if (provenance->contributions.size() != campaign.results().find(unit.digest)->contributions.size())
    campaign.results().set_provenance(unit.digest, *provenance);
  derive_figures(ledger_, campaign, *provenance, unit);
  unit.state = UnitState::kAuditing;
  provenance->needs_audit ? ledger_.save(unit) : save_as_done(campaign, std::move(unit), *provenance);
  return true;
}

void Referee::save_as_done(Campaign& campaign, UnitRow unit, const Provenance& provenance) {
  unit.state = UnitState::kDone;
  unit.is_withdrawn = false;
  ledger_.save(unit);
  settle_claims(unit, provenance);
  campaign.note_done(unit);
  const std::optional<UnitRow> first_open = ledger_.first_open_unit(unit.campaign);
  if (!first_open || first_open->number > unit.number) ledger_.note_advance(unit.campaign);
  // The answer must be whole as soon as no unit is open.
  campaign.merge_finished_units(first_open ? kMergedAtOnce : std::numeric_limits<std::int64_t>::max());
}

// One user's word refutes nobody.
void Referee::settle_claims(const UnitRow& unit, const Provenance& provenance) {
  const bool is_confirmed = ledger_.volunteers().votes_of(provenance.contributions) >= 2;
  for (const Claim& claim : ledger_.claims().on(unit.campaign, unit.digest)) {
    if (claim.result != provenance.result) {
      if (is_confirmed) note_refuted(claim.from.user, claim.from.copy);
    } else if (!claim.is_paid) {
      ledger_.claims().add(Ruling{claim.from.copy, claim.from.user, /*is_valid=*/true});
    }
    ledger_.claims().forget(unit.campaign, unit.digest, claim.result);
  }
}

void Referee::note_audit(const std::string& name, std::int64_t number, const std::string& result,
                         const std::string& verdict) {
  transact([&] {
    const std::unique_ptr<Campaign> campaign = project_.campaign(name);
    std::optional<UnitRow> unit = ledger_.unit(campaign->row().id, number);
    if (!unit || unit->state != UnitState::kAuditing) return;
    std::optional<Provenance> provenance = campaign->results().find(unit->digest);
    if (!provenance || provenance->result != result) return;
    if (verdict.empty()) {
      provenance->needs_audit = false;
      unit->audited = provenance->audited = static_cast<std::int64_t>(campaign->policy().audit_segments);
      campaign->results().set_provenance(unit->digest, *provenance);
      return save_as_done(*campaign, std::move(*unit), *provenance);
    }
    log::warning("{}, unit {}: its audit failed: {}. It will be issued again", name, number, verdict);
    for (const Contribution& one : provenance->contributions) note_refuted(one.user, one.copy);
    ledger_.claims().forget(unit->campaign, unit->digest, result);
    unwanted_.emplace_back(campaign->folder().results(), unit->digest);
    withdraw(project_, *campaign, std::move(*unit), "its audit failed: " + verdict);
  });
}

void Referee::refute(const Contribution& copy) {
  transact([&] { note_refuted(copy.user, copy.copy); });
}

// Nothing rests on a user who was not trusted before.
void Referee::note_refuted(std::int64_t user, std::int64_t copy) {
  ledger_.volunteers().change(user, [&](Volunteer& volunteer) {
    if (volunteer.is_trusted()) newly_doubted_.insert(user);
    ++volunteer.refuted;
    volunteer.put_on_probation();
  });
  ledger_.claims().add(Ruling{copy, user, /*is_valid=*/false});
}

void Referee::accept_stored_results(const std::string& name) {
  transact([&] {
    const std::unique_ptr<Campaign> found = project_.campaign(name);
    for (bool has_accepted = true; std::exchange(has_accepted, false);) {
      found->make_certain_units([&](const std::string& digest) { return found->results().find(digest).has_value(); });
      for (const UnitState state : kStatesOtherThanDone) {
        if (state == UnitState::kAuditing) continue;
        for (UnitRow& unit : ledger_.units(found->row().id, state))
          has_accepted = accept_stored_result(*found, std::move(unit)) || has_accepted;
      }
    }
  });
}

std::vector<UnitRow> Referee::waiting_units(const std::string& name, std::int64_t count,
                                            const std::optional<std::string>& queue) {
  std::vector<UnitRow> units;
  transact([&] {
    const std::unique_ptr<Campaign> found = project_.campaign(name);
    if (found->row().state != CampaignState::kRunning || count <= 0) return;
    const auto waiting = [&] {
      const std::int64_t id = found->row().id;
      return queue ? ledger_.waiting_units(id, *queue, count) : ledger_.units(id, UnitState::kWaiting, count);
    };
    const auto is_settled = [&](const UnitRow& unit) { return accept_stored_result(*found, unit); };
    const auto has_gone_back = [&](const UnitRow& unit) { return found->go_back_if_state_is_lost(unit); };
    do {
      units = waiting();
      if (std::ssize(units) < count && found->has_more_units()) {
        found->make_units(count - std::ssize(units), queue);
        units = waiting();
      }
    } while (std::erase_if(units, is_settled) > 0 || std::any_of(units.begin(), units.end(), has_gone_back));
  });
  return units;
}

}  // namespace burro::server
