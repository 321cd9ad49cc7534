// The results of a relay's legs, and the runs that they add up to.
//
// A leg's result lists every epoch of the run so far, so the results of n legs would take room in proportion to n^2.
// The store therefore keeps a paused leg's earlier epochs as nulls, with the key of the result that has them. The last
// epoch and the best one stay, which is all that a summary needs.
#include "server/campaigns/relay/relay.h"
#include "workunits/exact_json.h"

namespace burro::server {
namespace {

constexpr const char* kEarlierEpochsKey = "earlier_epochs_in";

// Returns the bytes of a result as the worker wrote them.
std::string whole_result(ResultStore& store, const std::string& key) {
  std::string text = store.read(key, kResultName);
  Json result = parse_result(text);
  if (!result.contains(kEarlierEpochsKey)) return text;
  Json& epochs = result.at("epochs");
  for (Json earlier = result; earlier.contains(kEarlierEpochsKey);) {
    earlier = parse_result(store.read(earlier.at(kEarlierEpochsKey), kResultName));
    for (std::size_t i = 0; i < std::min(epochs.size(), earlier.at("epochs").size()); ++i) {
      if (epochs[i].is_null()) epochs[i] = earlier.at("epochs")[i];
    }
  }
  result.erase(kEarlierEpochsKey);
  return result_text(result.at("unit"), result);
}

}  // namespace

Outputs RelayCampaign::stored_form(const UnitRow& unit, Outputs outputs) const {
  const std::uint64_t earlier_epochs = count_in(unit, "after") / count_in(unit, "steps_per_epoch");
  std::string& text = outputs.at(std::string{kResultName});
  Json result = parse_result(text);
  Json& epochs = result.at("epochs");
  if (result.at("status") != "paused" || earlier_epochs == 0 || earlier_epochs > epochs.size()) return outputs;
  for (std::size_t number = 1; number <= earlier_epochs; ++number) {
    if (number != epochs.size() && result.value("best_epoch", Json{}) != number) epochs[number - 1] = nullptr;
  }
  result[kEarlierEpochsKey] = StartingState::of(unit).value().key;
  text = result_text(result.at("unit"), result);
  return outputs;
}

Json RelayCampaign::result_of(const UnitRow& run) const { return parse_result(whole_result(results(), run.digest)); }

ExportedFiles RelayCampaign::files_of_unit(std::int64_t number) const {
  if (number >= kUnitNumbersPerRun) {
    ExportedFiles files = SweepCampaign::files_of_unit(number);
    files[std::string{kResultName}] = whole_result(results(), ledger_.unit(row_.id, number).value().digest);
    return files;
  }
  for (UnitRow& run : runs()) {
    if (run.number != number || run.summary.at("status") == "running") continue;
    if (run.summary.at("status") == "stopped")
      throw InputError{fmt::format("halving stopped run {} before its end, so it has no model", number)};
    Json unit = parse_exact_json(run.text);
    unit.erase("leg");
    run.text = exact_json_text(unit);
    ExportedFiles files = files_of(run);
    Json result = result_of(run);
    result.at("unit").erase("leg");
    files[std::string{kResultName}] = result_text(result.at("unit"), result);
    return files;
  }
  throw InputError{fmt::format("the campaign {} has no finished run {}", row_.name, number)};
}

std::vector<UnitRow> RelayCampaign::runs() const {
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
      run.summary["status"] = halving() && (has_ended || count_in(last, "rung") < top) ? "stopped" : "running";
  }
  return runs;
}

// All work is counted in steps.
void RelayCampaign::add_progress(Overview& overview) const {
  const std::vector<UnitRow> legs = last_legs();
  const std::uint64_t top = top_rung_of(legs);
  double all_done = 0;
  double planned = 0;
  double without_halving = 0;
  for (const UnitRow& leg : legs) {
    const auto done = static_cast<double>(count_in(leg, leg.state == UnitState::kDone ? "until" : "after"));
    all_done += done;
    planned += done;
    without_halving += static_cast<double>(count_in(leg, "steps"));
    if (count_in(leg, "rung") < top || (leg.state == UnitState::kDone && !is_paused(leg))) continue;
    // Each later rung counts with the chance that the run gets there.
    double chance = 1;
    for (std::uint64_t rung = top, from = static_cast<std::uint64_t>(done); from < count_in(leg, "steps"); ++rung) {
      const std::uint64_t end = end_of_rung(leg.label, rung);
      planned += chance * static_cast<double>(end - from);
      from = end;
      if (halving()) chance /= static_cast<double>(halving()->factor);
    }
  }
  if (is_over()) planned = all_done;
  overview.fraction = all_done / planned;
  overview.fraction_in = [planned](const UnitRow& leg) {
    return static_cast<double>(count_in(leg, "until") - count_in(leg, "after")) / planned;
  };
  const Json& costs = row_.progress.at("leg");
  overview.facts.update({{"leg", costs}, {"steps_done", all_done}, {"steps_without_halving", without_halving}});
  std::vector<std::vector<std::string>>& rows = overview.tables.front().rows;
  rows.push_back({"Leg", leg_costs_text(costs)});
  rows.push_back({"Steps", fmt::format("{:.0f}, of {:.0f} if every run went to its end", all_done, without_halving)});
}

}  // namespace burro::server
