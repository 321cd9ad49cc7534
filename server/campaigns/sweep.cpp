// One training unit, tried with many settings and seeds.

#include <unordered_map>

#include "server/campaigns/kinds.h"
#include "server/campaigns/leaderboard.h"
#include "server/campaigns/swarm.h"
#include "server/campaigns/sweep_config.h"
#include "server/campaigns/sweep_units.h"
#include "support/choices.h"
#include "support/errors.h"
#include "support/log.h"
#include "support/text.h"
#include "tools/charts/learning_curve.h"
#include "worker/jobs/train/kind.h"
#include "workunits/unit_file.h"

namespace burro::server {
namespace {

// The row's progress holds the `measure` and the stored `files`, by their names in the description. A sweep that
// is `sharing_holdout` holds out the same samples with every seed; one from the first release does not. For a swarm it
// also holds the `generations` so far, each a list of every particle's units, and their `costs`.
class SweepCampaign final : public Campaign {
 public:
  using Campaign::Campaign;

  [[nodiscard]] const Kind& kind() const override { return train::kind(); }

  void adopt(Json description, const std::filesystem::path& base) override {
    std::filesystem::path unit_base = base;
    if (Json& unit = description["unit"]; unit.is_string()) {
      const std::filesystem::path path = base / unit.get<std::string>();
      unit_base = path.parent_path();
      try {
        unit = read_unit_file(path);
      } catch (const InputError& error) {
        throw InputError{fmt::format("{}: {}", path.string(), error.what())};
      }
    }
    const SweepConfig config = SweepConfig::parse(description);
    if (!row_.progress.empty() && (!config.swarm.empty() || row_.progress.contains("generations"))) {
      return lengthen_swarm(std::move(description));
    }
    const Json earlier_files = row_.progress.empty() ? Json::object() : row_.progress.at("files");
    if (!row_.progress.empty() && description.at("unit") != row_.description.at("unit")) refuse_change("its \"unit\"");
    if (!row_.progress.empty() && config.folds != SweepConfig::parse(row_.description).folds)
      refuse_change(R"("folds")");
    row_.description = std::move(description);
    if (row_.progress.empty()) row_.progress["sharing_holdout"] = true;
    row_.progress["measure"] = config.measure;
    ledger_.save(row_);
    SweepUnits units{folder_, unit_base};
    note_equal_settings(add_units(config, units, config.settings));
    if (!config.swarm.empty()) begin_swarm(config, units);
    for (const auto& file : earlier_files.items()) {
      if (units.stored_names().value(file.key(), file.value()) != file.value()) refuse_change(excerpt(file.key()));
    }
    row_.progress["files"].update(units.stored_names());
    ledger_.save(row_);
  }

  // A generation is made when all earlier ones have ended.
  void make_units(std::int64_t /*wanted*/, const std::optional<std::string>& /*queue*/) override {
    if (!has_more_units()) return;
    const UnitCounts counts = ledger_.counts(row_.id);
    if (counts[UnitState::kDone] + counts[UnitState::kFailed] < counts.total()) return;
    const SweepConfig config = SweepConfig::parse(row_.description);
    SweepUnits units{folder_, {}, row_.progress.at("files")};
    while (has_more_units() && ledger_.last_number(row_.id) == counts.total()) {
      row_.progress["costs"].push_back(costs_of(row_.progress.at("generations").back()));
      add_generation(config, units);
    }
    ledger_.save(row_);
  }

  // A generation follows from the results of those before it.
  void make_certain_units(const std::function<bool(const std::string&)>& /*was_made*/) override {
    if (row_.state != CampaignState::kCancelled) make_units(1, std::nullopt);
  }

  [[nodiscard]] bool has_more_units() const override {
    return row_.progress.contains("generations") &&
           made_generations() < SweepConfig::parse(row_.description).generations;
  }

  [[nodiscard]] Json summary_of(const Json& result) const override {
    Json metrics = result.at("status") == "done"
                       ? result.at("epochs").at(result.value("best_epoch", result.at("epochs").size()) - 1)
                       : Json::object();
    metrics.erase("state");
    Json summary{{"status", result.at("status")}, {"figures", metrics}};
    if (result.contains("best_epoch")) summary["best_epoch"] = result.at("best_epoch");
    return summary;
  }

  [[nodiscard]] Overview overview() const override {
    constexpr std::size_t kShown = 20;
    const UnitCounts counts = ledger_.counts(row_.id);
    const Leaderboard board = leaderboard();
    Overview overview{
        .fraction = static_cast<double>(counts[UnitState::kDone]) / static_cast<double>(counts.total()),
        .facts = {{"measure", measure()}, {"leaderboard", board.json(kShown)}},
        .tables = {
            {.rows = {{"Measure", measure() + (board.has_best_epochs() ? ", in the best epoch of a run that keeps it"
                                                                       : ", in the last epoch")}}},
            board.table(kShown)}};
    std::vector<std::int64_t> shown;
    for (const Json& entry : overview.facts.at("leaderboard")) shown.push_back(entry.at("unit"));
    add_contributors(overview.tables.back(), "computed by", shown);
    double share = 1 / static_cast<double>(counts.total());
    if (row_.progress.contains("generations")) {
      const std::uint64_t wanted = SweepConfig::parse(row_.description).generations;
      share *= static_cast<double>(made_generations()) / static_cast<double>(wanted);
      overview.fraction *= static_cast<double>(made_generations()) / static_cast<double>(wanted);
      overview.facts["generation"] = made_generations();
      overview.tables.front().rows.push_back({"Generation", fmt::format("{} of {}", made_generations(), wanted)});
    }
    overview.fraction_in = [share](const UnitRow& /*unit*/) { return share; };
    return overview;
  }

  [[nodiscard]] std::vector<Chart> charts() const override {
    std::vector<Chart> charts{{.title = "The leaders' " + measure(), .x_label = "epoch", .y_label = measure()}};
    if (measure() != "loss") charts.push_back({.title = "Their training loss", .x_label = "epoch", .y_label = "loss"});
    for (const UnitRow& unit : leaderboard().leaders(Chart::kColours)) {
      const Json result = parse_result(results().read(unit.digest, kResultName));
      const std::string name = fmt::format("Unit {}: {}", unit.number, setting_text(unit.label));
      for (Chart& chart : charts) chart.series.push_back(train::learning_curve(result, chart.y_label, name));
    }
    return charts.front().series.empty() ? std::vector<Chart>{} : charts;
  }

 private:
  [[nodiscard]] ExportedFiles files_of_answer() const override {
    const Leaderboard board = leaderboard();
    ExportedFiles files{{"leaderboard.csv", board.table(SIZE_MAX).csv()}};
    for (const UnitRow& winner : board.leaders(1)) files.merge(files_of_unit(winner.number));
    if (files.size() == 1) log::warning("no unit has finished without diverging, so there is no winner");
    return files;
  }

  [[noreturn]] static void refuse_change(const std::string& what) {
    throw InputError{
        what +
        R"( has changed since the sweep began, so old and new results could not be ranked together; give it another "name")"};
  }

  // `numbers` is what add_units() returns.
  static void note_equal_settings(const Json& numbers) {
    const std::set<Json> distinct(numbers.begin(), numbers.end());
    if (distinct.size() == numbers.size()) return;
    log::info("Of the {} settings, {} repeat an earlier one. Each is run only once", numbers.size(),
              numbers.size() - distinct.size());
  }

  [[nodiscard]] std::string measure() const { return row_.progress.at("measure"); }
  [[nodiscard]] Leaderboard leaderboard() const { return {ledger_.units(row_.id, UnitState::kDone), measure()}; }
  [[nodiscard]] std::uint64_t made_generations() const { return row_.progress.at("generations").size(); }

  UnitRow checked_unit(const SweepConfig& config, SweepUnits& units, const Json& setting) try {
    Json unit = with_setting(config.unit, setting);
    if (row_.progress.contains("sharing_holdout") && setting.contains("data")) config.add_holdout_to(unit);
    if (row_.progress.contains("sharing_holdout") && setting.contains("seed") && unit["data"].is_object() &&
        !unit["data"].contains("text"))
      unit["data"].emplace("holdout_seed", config.unit.value("seed", Json(0U)));
    SweepUnits::Made made = units.make(std::move(unit));
    if (measure().empty()) row_.progress["measure"] = made.metrics.front();
    choice_among("measure", measure(), {made.metrics.begin(), made.metrics.end()});
    units.compare_measure(made, measure());
    made.row.campaign = row_.id;
    made.row.label = setting;
    made.row.queue = queue_of(made.row);
    return made.row;
  } catch (const InputError& error) {
    throw InputError{
        fmt::format("the unit{}{}: {}", setting.empty() ? "" : " with ", setting_text(setting), error.what())};
  }

  // Returns the numbers of each setting's units. A unit that the campaign already has is not added again.
  Json add_units(const SweepConfig& config, SweepUnits& units, const std::vector<Json>& settings) {
    std::unordered_map<std::string, std::int64_t> known;
    ledger_.for_each_unit(row_.id, [&](const UnitRow& unit) { known[unit.digest] = unit.number; });
    Json numbers = Json::array();
    for (const Json& setting : settings) {
      numbers.emplace_back();
      for (const Json& run : config.runs_of(setting)) {
        UnitRow unit = checked_unit(config, units, run);
        unit.number = std::ssize(known) + 1;
        const auto [entry, is_new] = known.emplace(unit.digest, unit.number);
        if (is_new) ledger_.save(unit);
        numbers.back().push_back(entry->second);
      }
    }
    return numbers;
  }

  void begin_swarm(const SweepConfig& config, SweepUnits& units) {
    // A span that reaches too far is better refused now than after a day.
    for (const double end : {0, 1})
      checked_unit(config, units,
                   config.runs_of(setting_at(config.swarm, std::vector(config.swarm.size(), end))).front());
    row_.progress["costs"] = Json::array();
    add_generation(config, units);
  }

  void lengthen_swarm(Json description) {
    const auto fixed_part_of = [](Json whole) {
      for (const char* key : {"generations", "name"}) whole.erase(key);
      for (const char* key : kPolicyKeys) whole.erase(key);
      return whole;
    };
    if (fixed_part_of(description) != fixed_part_of(row_.description) ||
        SweepConfig::parse(description).generations < made_generations()) {
      throw InputError{R"(a swarm can only be given more "generations"; add another campaign for any other change)"};
    }
    row_.description = std::move(description);
    ledger_.save(row_);
  }

  // Returns each particle's mean cost over its runs. The costs are stored, so a late result cannot redirect the swarm.
  [[nodiscard]] std::vector<double> costs_of(const Json& generation) const {
    std::vector<double> costs;
    for (const Json& numbers : generation) {
      double sum = 0;
      for (const Json& number : numbers) sum += cost_of(ledger_.unit(row_.id, number).value(), measure());
      costs.push_back(std::min(sum / static_cast<double>(numbers.size()), Swarm::kNoScore));
    }
    return costs;
  }

  void add_generation(const SweepConfig& config, SweepUnits& units) {
    Swarm swarm{config.particles, config.swarm.size(), config.seed};
    for (const Json& costs : row_.progress.at("costs")) swarm.move(costs);
    std::vector<Json> settings;
    for (std::size_t i = 0; i < config.particles; ++i) settings.push_back(setting_at(config.swarm, swarm.position(i)));
    const Json numbers = add_units(config, units, settings);
    row_.progress["generations"].push_back(numbers);
  }
};

}  // namespace

std::unique_ptr<Campaign> sweep_campaign(Ledger& ledger, CampaignRow row, CampaignFolder folder) {
  return std::make_unique<SweepCampaign>(ledger, std::move(row), std::move(folder));
}

}  // namespace burro::server
