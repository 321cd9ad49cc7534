#include "server/campaigns/sweep/sweep.h"

#include <unordered_map>

#include "server/campaigns/kinds.h"
#include "support/choices.h"
#include "support/log.h"
#include "support/text.h"
#include "tools/charts/learning_curve.h"

namespace burro::server {
namespace {

[[noreturn]] void refuse_change(const std::string& what) {
  throw InputError{
      what +
      R"( has changed since the sweep began, so old and new results could not be ranked together; give it another "name")"};
}

void refuse_changes_to_runs(const Json& before, const Json& now) {
  for (const char* key : {"unit", "folds", "leg_steps", "leg_minutes", "device"}) {
    if (now.value(key, Json{}) != before.value(key, Json{})) refuse_change(fmt::format("its \"{}\"", key));
  }
  const auto scores_classes = [](const Json& description) {
    return SweepConfig::parse(description).unit.value("class_scores", Json{});
  };
  if (scores_classes(now) != scores_classes(before)) refuse_change(R"(its "measure")");
  const bool halves = find_field(now, "halving") != nullptr || find_field(before, "halving") != nullptr;
  if (halves && !differ_only_in_policy(now, before))
    throw InputError{
        R"(with "halving" the runs that go on depend on all the others, so add another campaign for any change)"};
}

std::string message_about(const Json& setting, const InputError& error) {
  return fmt::format("the unit{}{}: {}", setting.empty() ? "" : " with ", setting_text(setting), error.what());
}

}  // namespace

void SweepCampaign::adopt(Json description, const std::filesystem::path& base) {
  const std::filesystem::path unit_base = read_unit_into(description, base);
  const SweepConfig config = SweepConfig::parse(description);
  if (row_.progress.empty()) {
    row_.progress = {{kEditionKey, kCurrentEdition}, {"sharing_holdout", true}, {"files", Json::object()}};
  } else if (const auto file = changed_file_among(row_.progress.at("files"), unit_base)) {
    refuse_change(excerpt(*file));
  } else if (!config.swarm.empty() || generations().exist()) {
    generations().require_only_more(description);
    row_.description = std::move(description);
    return ledger_.save(row_);
  } else {
    refuse_changes_to_runs(row_.description, description);
  }
  row_.description = std::move(description);
  row_.progress["measure"] = config.measure;
  ledger_.save(row_);
  StoredUnits units = units_at(unit_base);
  const Json numbers = add_runs(config, units, config.settings, /*skips_unsound=*/false);
  if (const std::size_t repeated = numbers.size() - std::set<Json>(numbers.begin(), numbers.end()).size(); repeated > 0)
    log::info("Of the {} settings, {} repeat an earlier one. Each is run only once", numbers.size(), repeated);
  if (!config.swarm.empty()) {
    // A span that reaches too far is better refused now than after a day.
    for (const double end : {0, 1})
      checked_unit(config, units, config.runs_of(setting_at(config.swarm, std::vector(config.swarm.size(), end)))[0],
                   1);
    row_.progress["costs"] = Json::array();
    add_generation(config, units);
  }
  row_.progress["files"] = units.stored_names();
  ledger_.save(row_);
}

// A generation is made when all earlier ones have ended.
void SweepCampaign::make_units(std::int64_t /*wanted*/, const std::optional<std::string>& /*queue*/) {
  if (!generations().has_more()) return;
  const UnitCounts counts = ledger_.counts(row_.id);
  if (counts[UnitState::kDone] + counts[UnitState::kFailed] < counts.total()) return;
  const SweepConfig config = SweepConfig::parse(row_.description);
  StoredUnits units = units_at({});
  for (const std::int64_t last = ledger_.last_number(row_.id);
       generations().has_more() && ledger_.last_number(row_.id) == last;) {
    row_.progress["costs"].push_back(generations().last_costs(runs(), measure()));
    add_generation(config, units);
  }
  ledger_.save(row_);
}

Overview SweepCampaign::overview() const {
  constexpr std::size_t kShown = 20;
  const Leaderboard board{runs(), measure()};
  const char* epoch = board.has_best_epochs() ? ", in the best epoch of a run that keeps it" : ", in the last epoch";
  Overview overview{.facts = {{"measure", measure()}, {"leaderboard", board.json(kShown)}},
                    .tables = {{.rows = {{"Measure", measure() + epoch}}}, board.table(kShown)}};
  add_progress(overview);
  if (generations().exist()) generations().add_to(overview);
  return overview;
}

void SweepCampaign::add_progress(Overview& overview) const {
  const UnitCounts counts = ledger_.counts(row_.id);
  const auto total = static_cast<double>(counts.total());
  overview.fraction = static_cast<double>(counts[UnitState::kDone]) / total;
  overview.fraction_in = [total](const UnitRow& /*unit*/) { return 1 / total; };
  std::vector<std::int64_t> shown;
  for (const Json& entry : overview.facts.at("leaderboard")) shown.push_back(entry.at("unit"));
  add_contributors(overview.tables.back(), "computed by", shown);
}

Json SweepCampaign::result_of(const UnitRow& run) const {
  return parse_result(results().read(run.digest, kResultName));
}

std::vector<Chart> SweepCampaign::charts() const {
  const std::string metric = is_class_score(measure()) ? measure().substr(0, measure().find('_')) + "_loss" : measure();
  std::vector<Chart> charts{{.title = "The leaders' " + metric, .x_label = "epoch", .y_label = metric}};
  if (metric != "loss") charts.push_back({.title = "Their training loss", .x_label = "epoch", .y_label = "loss"});
  for (const UnitRow& run : Leaderboard{runs(), measure()}.leaders(Chart::kColours)) {
    const Json result = result_of(run);
    const std::string name = fmt::format("Unit {}: {}", run.number, setting_text(run.label));
    for (Chart& chart : charts) chart.series.push_back(train::learning_curve(result, chart.y_label, name));
  }
  return charts.front().series.empty() ? std::vector<Chart>{} : charts;
}

ExportedFiles SweepCampaign::files_of_answer() const {
  const Leaderboard board{runs(), measure()};
  ExportedFiles files{{"leaderboard.csv", board.table(SIZE_MAX).csv()}};
  for (const UnitRow& winner : board.leaders(1)) {
    if (winner.summary.at("status") == "done") files.merge(files_of_unit(winner.number));
  }
  if (files.size() == 1)
    log::warning("{}", has_more_units() || ledger_.first_open_unit(row_.id)
                           ? "the leading run has not finished, so there is no winner yet"
                           : "no unit has finished without diverging, so there is no winner");
  return files;
}

StoredUnits SweepCampaign::units_at(const std::filesystem::path& base) const {
  return {folder_, base, {.edition = edition_in(row_.progress)}, row_.progress.at("files")};
}

// Returns the first unit of the run with this number.
UnitRow SweepCampaign::checked_unit(const SweepConfig& config, StoredUnits& units, const Json& setting,
                                    std::int64_t number) try {
  Json unit = with_setting(config.unit, setting);
  if (row_.progress.contains("sharing_holdout") && setting.contains("data")) config.add_holdout_to(unit);
  if (row_.progress.contains("sharing_holdout") && setting.contains("seed") && unit["data"].is_object() &&
      !is_cut_from_sequence(unit["data"]))
    unit["data"].emplace("holdout_seed", config.unit.value("seed", Json(0U)));
  Json plan;
  StoredUnits::Made made = units.make(std::move(unit), [&](TrainUnit& run) { plan = plan_legs(config, units, run); });
  if (measure().empty()) row_.progress["measure"] = made.metrics.names().front();
  choice_among("measure", measure(), {made.metrics.names().begin(), made.metrics.names().end()});
  units.compare_measure(made, measure());
  made.row.campaign = row_.id;
  made.row.label = setting;
  made.row.number = number;
  made.row.queue = queue_of(made.row);
  return first_unit(made, plan);
} catch (const UnsoundUnitError& error) {
  throw UnsoundUnitError{message_about(setting, error)};
} catch (const InputError& error) {
  throw InputError{message_about(setting, error)};
}

// Returns the numbers of each setting's runs. A run that the campaign already has is not added again, and one that is
// skipped gets the number 0.
Json SweepCampaign::add_runs(const SweepConfig& config, StoredUnits& units, const std::vector<Json>& settings,
                             bool skips_unsound) {
  std::unordered_map<std::string, std::int64_t> known;
  const auto run_of = [](const UnitRow& unit) { return unit.label.value("run", unit.digest); };  // a leg names its run
  ledger_.for_each_unit(row_.id, [&](const UnitRow& unit) { known.emplace(run_of(unit), std::ssize(known) + 1); });
  Json numbers = Json::array();
  for (const Json& setting : settings) {
    numbers.emplace_back();
    for (const Json& run : config.runs_of(setting)) {
      const std::int64_t number = std::ssize(known) + 1;
      try {
        const UnitRow unit = checked_unit(config, units, run, number);
        const auto [entry, is_new] = known.emplace(run_of(unit), number);
        if (is_new) ledger_.save(unit);
        numbers.back().push_back(entry->second);
      } catch (const UnsoundUnitError& error) {
        if (!skips_unsound) throw;
        log::warning("{}: {}. The swarm goes on without it", row_.name, error.what());
        numbers.back().push_back(0);
      }
    }
  }
  return numbers;
}

// Nobody is there to mend an unsound setting that the swarm reaches after its first generation.
void SweepCampaign::add_generation(const SweepConfig& config, StoredUnits& units) {
  const Json numbers = add_runs(config, units, generations().next_settings(config), generations().exist());
  row_.progress["generations"].push_back(numbers);
}

std::unique_ptr<Campaign> sweep_campaign(Ledger& ledger, CampaignRow row, CampaignFolder folder) {
  for (const char* key : {"leg_steps", "leg_minutes", "halving"}) {
    if (find_field(row.description, key) != nullptr) return relay_campaign(ledger, std::move(row), std::move(folder));
  }
  return std::make_unique<SweepCampaign>(ledger, std::move(row), std::move(folder));
}

}  // namespace burro::server
