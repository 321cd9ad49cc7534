#include "server/campaigns/relay/relay.h"

#include "server/campaigns/kinds.h"
#include "support/log.h"

namespace burro::server {

bool RelayCampaign::is_paused(const UnitRow& leg) {
  return leg.state == UnitState::kDone && leg.summary.at("status") == "paused";
}

std::uint64_t RelayCampaign::top_rung_of(const std::vector<UnitRow>& legs) {
  std::uint64_t top = 0;
  for (const UnitRow& leg : legs) top = std::max(top, count_in(leg, "rung"));
  return top;
}

UnitRow RelayCampaign::as_run(UnitRow leg) {
  leg.number /= kUnitNumbersPerRun;
  leg.label = Json(leg.label.at("setting"));
  return leg;
}

std::optional<Halving> RelayCampaign::halving() const {
  const Json* halving = find_field(row_.description, "halving");
  return halving != nullptr ? std::optional{Halving::parse(*halving)} : std::nullopt;
}

std::uint64_t RelayCampaign::end_of_rung(const Json& label, std::uint64_t rung) const {
  const std::uint64_t steps = natural_in(label.at("steps"));
  return halving() ? std::min(steps, halving()->epochs_at(rung) * natural_in(label.at("steps_per_epoch"))) : steps;
}

bool RelayCampaign::ends_rung(const UnitRow& leg) const {
  return count_in(leg, "until") == end_of_rung(leg.label, count_in(leg, "rung"));
}

Json RelayCampaign::plan_legs(const SweepConfig& config, StoredUnits& units, TrainUnit& run) {
  constexpr std::uint64_t kMostLegs = 900'000;  // the ends of rungs add a few
  if (config.halving && config.halving->epochs >= run.epochs)
    units.warn_once(
        R"(a run ends by the first rung of "halving", so it cannot be stopped early; give it more "epochs")");
  if (config.halving && std::exchange(epochs_of_last_run_, run.epochs).value_or(run.epochs) != run.epochs)
    run.edition.refuse(
        R"(the runs differ in their epochs, so "halving" would compare them at unlike points of their courses; give them the same "epochs")");
  const train::CostEstimate efforts = train::estimate_cost(run);
  const std::uint64_t leg_steps = config.leg_length.steps(efforts, run.batch);
  if (run.total_steps() / leg_steps > kMostLegs)
    throw InputError{fmt::format("its {} steps take over {} legs; make them longer", run.total_steps(), kMostLegs)};
  Json plan{{"steps", run.total_steps()},
            {"steps_per_epoch", run.steps_per_epoch()},
            {"leg_steps", leg_steps},
            {"efforts", efforts_json(efforts)}};
  const auto steps = static_cast<std::uint32_t>(std::min(leg_steps, end_of_rung(plan, 0)));
  const Json costs = config.leg_length.costs(run, efforts, steps, /*is_of_round=*/false, policy());
  if (!policy().has_legs || transfer_over_work(costs) > transfer_over_work(row_.progress.at("leg")))
    row_.progress["leg"] = costs;
  run.set_leg({.until = steps});
  return plan;
}

UnitRow RelayCampaign::first_unit(const StoredUnits::Made& run, const Json& plan) const {
  UnitRow before = run.row;  // stands for a leg 0, which has no steps
  before.number *= kUnitNumbersPerRun;
  before.label = {{"setting", run.row.label}, {"run", run.row.digest}, {"until", 0U}, {"rung", 0U}};
  before.label.update(plan);
  return leg_after(before, run.canonical, "");
}

UnitRow RelayCampaign::leg_after(const UnitRow& before, const Json& canonical, const std::string& state) const {
  const std::uint64_t rung = count_in(before, "rung") + (ends_rung(before) ? 1 : 0);
  const std::uint64_t after = count_in(before, "until");
  const std::uint64_t until = std::min(after + count_in(before, "leg_steps"), end_of_rung(before.label, rung));
  UnitRow leg = row_of_leg(
      before, canonical,
      {.after = static_cast<std::uint32_t>(after), .until = static_cast<std::uint32_t>(until), .digest = state});
  leg.number = before.number + 1;
  leg.label = before.label;
  leg.label.update({{"after", after}, {"until", until}, {"rung", rung}});
  if (!state.empty()) StartingState{state, before.digest}.put_into(leg.label);

  const std::uint64_t steps_per_epoch = count_in(leg, "steps_per_epoch");
  const std::uint64_t epoch_ends =
      (until + (until == count_in(leg, "steps") ? steps_per_epoch - 1 : 0)) / steps_per_epoch - after / steps_per_epoch;
  efforts_in(leg.label.at("efforts"))
      .set_time_in(leg.needs, static_cast<double>(until - after), static_cast<double>(epoch_ends));
  leg.queue = queue_of(leg);
  return leg;
}

// A rung is decided only when all its runs have reached its end or their own.
std::vector<UnitRow> RelayCampaign::legs_to_follow() const {
  std::vector<UnitRow> legs = last_legs();
  const std::uint64_t top = top_rung_of(legs);
  const auto is_within_rung = [&](const UnitRow& leg) {
    return leg.state != UnitState::kDone || (is_paused(leg) && !ends_rung(leg));
  };
  if (!halving() || std::any_of(legs.begin(), legs.end(), is_within_rung)) {
    std::erase_if(legs, [&](const UnitRow& leg) { return !is_paused(leg) || ends_rung(leg); });
    return legs;
  }
  // A setting's mean includes its runs that ended at an earlier rung.
  std::set<std::string> settings;
  for (const UnitRow& leg : legs) {
    if (count_in(leg, "rung") == top) settings.insert(key_of_setting(leg.label.at("setting")));
  }
  std::vector<UnitRow> rivals;
  for (const UnitRow& leg : legs) {
    if (settings.contains(key_of_setting(leg.label.at("setting")))) rivals.push_back(as_run(leg));
  }
  const std::set<std::int64_t> survivors = halving()->survivors(rivals, measure());
  std::erase_if(legs, [&](const UnitRow& leg) { return !survivors.contains(leg.number / kUnitNumbersPerRun); });
  return legs;
}

bool RelayCampaign::are_all_legs_done() const {
  return !ledger_.first_open_unit(row_.id) &&
         ledger_.count(row_.id, UnitState::kFailed) + ledger_.count(row_.id, UnitState::kCancelled) == 0;
}

void RelayCampaign::make_next_legs() const {
  const std::vector<UnitRow> legs = legs_to_follow();
  for (const UnitRow& leg : legs) {
    const Json result = parse_result(results().read(leg.digest, kResultName));
    ledger_.save(leg_after(leg, result.at("unit"), result.at("model")));
  }
  if (!halving() || (legs.empty() ? !are_all_legs_done() : !ends_rung(legs.front()))) return;
  if (!legs.empty())
    log::info("{}: after epoch {}, {} of the runs go on", row_.name, natural_in(legs.front().summary.at("epochs")),
              legs.size());
  for (const UnitRow& stopped : last_legs()) {
    if (is_paused(stopped) && results().has(stopped.digest, kModelName)) results().drop(stopped.digest, kModelName);
  }
}

void RelayCampaign::make_units(std::int64_t wanted, const std::optional<std::string>& queue) {
  make_next_legs();
  SweepCampaign::make_units(wanted, queue);
}

void RelayCampaign::note_done(const UnitRow& unit) {
  if (const std::optional<StartingState> state = StartingState::of(unit)) results().drop(state->key, kModelName);
}

// With halving, no run may be at a later rung than one that is still open. So the other runs go back too, and catch up
// from their stored results.
void RelayCampaign::start_again_before(const UnitRow& leg) {
  const std::int64_t first = leg.number / kUnitNumbersPerRun * kUnitNumbersPerRun + 1;
  for (UnitRow& earlier : ledger_.units_between(leg.campaign, first, leg.number - 1)) do_again(std::move(earlier));
  ledger_.remove_units_between(leg.campaign, first + 1, leg.number);
  if (halving()) unmerge();
}

void RelayCampaign::unmerge() {
  for (const UnitRow& leg : last_legs())
    ledger_.remove_units_between(leg.campaign, leg.number / kUnitNumbersPerRun * kUnitNumbersPerRun + 2, leg.number);
}

std::unique_ptr<Campaign> relay_campaign(Ledger& ledger, CampaignRow row, CampaignFolder folder) {
  return std::make_unique<RelayCampaign>(ledger, std::move(row), std::move(folder));
}

}  // namespace burro::server
