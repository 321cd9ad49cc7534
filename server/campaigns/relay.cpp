// A leg's label has the run's `setting`, its digest as `run`, the fields of its RunPlan, and the leg's own `after`,
// `until`, `rung` and starting state.
#include "server/campaigns/relay.h"

#include "support/log.h"

namespace burro::server {
namespace {

std::uint64_t count_in(const UnitRow& leg, const char* key) { return natural_in(leg.label.at(key)); }

bool is_paused(const UnitRow& leg) { return leg.state == UnitState::kDone && leg.summary.at("status") == "paused"; }

std::uint64_t top_rung_of(const std::vector<UnitRow>& legs) {
  std::uint64_t top = 0;
  for (const UnitRow& leg : legs) top = std::max(top, count_in(leg, "rung"));
  return top;
}

UnitRow as_run(UnitRow leg) {
  leg.number /= Relay::kUnitNumbersPerRun;
  leg.label = Json(leg.label.at("setting"));
  return leg;
}

}  // namespace

std::uint64_t Relay::steps_in(const UnitRow& leg) { return count_in(leg, "until") - count_in(leg, "after"); }

std::uint64_t Relay::epochs_before(const UnitRow& leg) {
  return count_in(leg, "after") / count_in(leg, "steps_per_epoch");
}

std::vector<UnitRow> Relay::last_legs() const {
  return ledger_.last_of_each_block(campaign_.row().id, kUnitNumbersPerRun);
}

std::uint64_t Relay::end_of_rung(const Json& label, std::uint64_t rung) const {
  const std::uint64_t steps = natural_in(label.at("steps"));
  return halving_ ? std::min(steps, halving_->epochs_at(rung) * natural_in(label.at("steps_per_epoch"))) : steps;
}

bool Relay::ends_rung(const UnitRow& leg) const {
  return count_in(leg, "until") == end_of_rung(leg.label, count_in(leg, "rung"));
}

UnitRow Relay::first_leg(const UnitRow& run, const Json& canonical, const RunPlan& plan) const {
  constexpr std::uint64_t kMostLegs = 900'000;  // the ends of rungs add a few
  if (plan.steps / plan.leg_steps > kMostLegs)
    throw InputError{fmt::format("its {} steps take over {} legs; make them longer", plan.steps, kMostLegs)};
  UnitRow before = run;  // stands for a leg 0, which has no steps
  before.number = run.number * kUnitNumbersPerRun;
  before.label = {{"setting", run.label},
                  {"run", run.digest},
                  {"steps", plan.steps},
                  {"steps_per_epoch", plan.steps_per_epoch},
                  {"leg_steps", plan.leg_steps},
                  {"efforts", efforts_json(plan.efforts)},
                  {"until", 0U},
                  {"rung", 0U}};
  return leg_after(before, canonical, "");
}

UnitRow Relay::leg_after(const UnitRow& before, const Json& canonical, const std::string& state) const {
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
  leg.queue = campaign_.queue_of(leg);
  return leg;
}

// A rung is decided only when all its runs have reached its end or their own.
std::vector<UnitRow> Relay::legs_to_follow() const {
  std::vector<UnitRow> legs = last_legs();
  const std::uint64_t top = top_rung_of(legs);
  const auto is_within_rung = [&](const UnitRow& leg) {
    return leg.state != UnitState::kDone || (is_paused(leg) && !ends_rung(leg));
  };
  if (!halving_ || std::any_of(legs.begin(), legs.end(), is_within_rung)) {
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
  const std::set<std::int64_t> survivors = halving_->survivors(rivals, measure_);
  std::erase_if(legs, [&](const UnitRow& leg) { return !survivors.contains(leg.number / kUnitNumbersPerRun); });
  return legs;
}

bool Relay::are_all_legs_done() const {
  const std::int64_t id = campaign_.row().id;
  return !ledger_.first_open_unit(id) &&
         ledger_.count(id, UnitState::kFailed) + ledger_.count(id, UnitState::kCancelled) == 0;
}

void Relay::make_next_legs() const {
  const std::vector<UnitRow> legs = legs_to_follow();
  for (const UnitRow& leg : legs) {
    const Json result = parse_result(campaign_.results().read(leg.digest, kResultName));
    ledger_.save(leg_after(leg, result.at("unit"), result.at("model")));
  }
  if (!halving_ || (legs.empty() ? !are_all_legs_done() : !ends_rung(legs.front()))) return;
  if (!legs.empty())
    log::info("{}: after epoch {}, {} of the runs go on", campaign_.row().name,
              natural_in(legs.front().summary.at("epochs")), legs.size());
  for (const UnitRow& stopped : last_legs()) {
    if (is_paused(stopped) && campaign_.results().has(stopped.digest, kModelName))
      campaign_.results().drop(stopped.digest, kModelName);
  }
}

// With halving, no run may be at a later rung than one that is still open. So the other runs go back too, and catch up
// from their stored results.
void Relay::start_again(const UnitRow& leg) const {
  const std::int64_t first = leg.number / kUnitNumbersPerRun * kUnitNumbersPerRun + 1;
  for (UnitRow& earlier : ledger_.units_between(leg.campaign, first, leg.number - 1))
    campaign_.do_again(std::move(earlier));
  ledger_.remove_units_between(leg.campaign, first + 1, leg.number);
  if (halving_) remove_later_legs();
}

void Relay::remove_later_legs() const {
  for (const UnitRow& leg : last_legs())
    ledger_.remove_units_between(leg.campaign, leg.number / kUnitNumbersPerRun * kUnitNumbersPerRun + 2, leg.number);
}

std::vector<UnitRow> Relay::runs() const {
  const std::vector<UnitRow> legs = last_legs();
  const std::uint64_t top = top_rung_of(legs);
  const bool has_ended = is_over();
  std::vector<UnitRow> runs;
  for (const UnitRow& last : legs) {
    const std::optional<UnitRow> leg =
        last.state == UnitState::kDone ? last : ledger_.unit(last.campaign, last.number - 1);
    if (!leg || leg->state != UnitState::kDone) continue;
    UnitRow& run = runs.emplace_back(as_run(*leg));
    run.summary.erase("output");
    if (is_paused(*leg))
      run.summary["status"] = halving_ && (has_ended || count_in(last, "rung") < top) ? "stopped" : "running";
  }
  return runs;
}

Relay::Work Relay::work() const {
  const std::vector<UnitRow> legs = last_legs();
  const std::uint64_t top = top_rung_of(legs);
  Work work;
  for (const UnitRow& leg : legs) {
    const auto done = static_cast<double>(count_in(leg, leg.state == UnitState::kDone ? "until" : "after"));
    work.done += done;
    work.planned += done;
    work.without_halving += static_cast<double>(count_in(leg, "steps"));
    if (count_in(leg, "rung") < top || (leg.state == UnitState::kDone && !is_paused(leg))) continue;
    // Each later rung counts with the chance that the run gets there.
    double chance = 1;
    for (std::uint64_t rung = top, from = static_cast<std::uint64_t>(done); from < count_in(leg, "steps"); ++rung) {
      const std::uint64_t end = end_of_rung(leg.label, rung);
      work.planned += chance * static_cast<double>(end - from);
      from = end;
      if (halving_) chance /= static_cast<double>(halving_->factor);
    }
  }
  if (is_over()) work.planned = work.done;
  return work;
}

}  // namespace burro::server
