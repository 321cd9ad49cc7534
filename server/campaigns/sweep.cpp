// One training unit, tried with many settings and seeds.

#include <unordered_map>

#include "server/campaigns/kinds.h"
#include "server/campaigns/leaderboard.h"
#include "server/campaigns/leg_results.h"
#include "server/campaigns/relay.h"
#include "server/campaigns/swarm.h"
#include "server/campaigns/sweep_config.h"
#include "server/campaigns/sweep_units.h"
#include "support/choices.h"
#include "support/errors.h"
#include "support/log.h"
#include "support/text.h"
#include "tools/charts/learning_curve.h"
#include "worker/jobs/train/kind.h"
#include "workunits/exact_json.h"
#include "workunits/fields.h"

namespace burro::server {
namespace {

// The row's progress holds the `edition`, the `measure` and the stored `files`, by their names in the description. A
// sweep that is `sharing_holdout` holds out the same samples with every seed; one from the first release does not. For
// a swarm it also holds the `generations` so far, each a list of every particle's units, and their `costs`. With legs
// it holds the costs of the `leg` that has the least work for its bytes.
class SweepCampaign final : public Campaign {
 public:
  using Campaign::Campaign;

  [[nodiscard]] const Kind& kind() const override { return train::kind(); }

  [[nodiscard]] Policy policy() const override {
    Policy policy = Campaign::policy();
    policy.has_legs = row_.progress.contains("leg");
    return policy;
  }

  void adopt(Json description, const std::filesystem::path& base) override {
    const std::filesystem::path unit_base = read_unit_into(description, base);
    const SweepConfig config = SweepConfig::parse(description);
    if (row_.progress.empty()) {
      row_.progress = {{kEditionKey, kCurrentEdition}, {"sharing_holdout", true}, {"files", Json::object()}};
    } else {
      if (const auto file = changed_file_among(row_.progress.at("files"), unit_base)) refuse_change(excerpt(*file));
      if (!config.swarm.empty() || row_.progress.contains("generations")) return lengthen_swarm(std::move(description));
      refuse_changes_to_runs(description);
    }
    row_.description = std::move(description);
    row_.progress["measure"] = config.measure;
    ledger_.save(row_);
    SweepUnits units = units_at(unit_base);
    note_equal_settings(add_units(config, units, config.settings));
    if (!config.swarm.empty()) begin_swarm(config, units);
    row_.progress["files"] = units.stored_names();
    ledger_.save(row_);
  }

  // A generation is made when all earlier ones have ended.
  void make_units(std::int64_t /*wanted*/, const std::optional<std::string>& /*queue*/) override {
    if (policy().has_legs) relay().make_next_legs();
    if (!has_more_generations()) return;
    const UnitCounts counts = ledger_.counts(row_.id);
    if (counts[UnitState::kDone] + counts[UnitState::kFailed] < counts.total()) return;
    const SweepConfig config = SweepConfig::parse(row_.description);
    SweepUnits units = units_at({});
    for (const std::int64_t last = ledger_.last_number(row_.id);
         has_more_generations() && ledger_.last_number(row_.id) == last;) {
      row_.progress["costs"].push_back(costs_of(row_.progress.at("generations").back()));
      add_generation(config, units);
    }
    ledger_.save(row_);
  }

  // A leg or a generation follows from the results before it.
  void make_certain_units(const std::function<bool(const std::string&)>& /*was_made*/) override {
    if (row_.state != CampaignState::kCancelled) make_units(1, std::nullopt);
  }

  [[nodiscard]] bool has_more_units() const override {
    return has_more_generations() || (policy().has_legs && relay().has_next_legs());
  }

  [[nodiscard]] Json summary_of(const Json& result) const override { return summary_of_training(result); }

  [[nodiscard]] Outputs stored_form(const UnitRow& unit, Outputs outputs) const override {
    if (const std::optional<StartingState> state = StartingState::of(unit)) {
      std::string& result = outputs.at(std::string{kResultName});
      result = shortened_result(result, Relay::epochs_before(unit), state->key);
    }
    return outputs;
  }

  void note_done(const UnitRow& unit) override {
    if (const std::optional<StartingState> state = StartingState::of(unit)) results().drop(state->key, kModelName);
  }

  void unmerge() override {
    if (policy().has_legs) relay().remove_later_legs();
  }

  void log_advice() const override {
    if (policy().has_legs) warn_if_transfer_outweighs_work(row_.progress.at("leg"));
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
    double share = 1 / static_cast<double>(counts.total());
    if (policy().has_legs) {
      share = 1 / add_work_of_legs(overview);
    } else {
      std::vector<std::int64_t> shown;
      for (const Json& entry : overview.facts.at("leaderboard")) shown.push_back(entry.at("unit"));
      add_contributors(overview.tables.back(), "computed by", shown);
    }
    if (row_.progress.contains("generations")) {
      const std::uint64_t wanted = SweepConfig::parse(row_.description).generations;
      share *= static_cast<double>(made_generations()) / static_cast<double>(wanted);
      overview.fraction *= static_cast<double>(made_generations()) / static_cast<double>(wanted);
      overview.facts["generation"] = made_generations();
      overview.tables.front().rows.push_back({"Generation", fmt::format("{} of {}", made_generations(), wanted)});
    }
    overview.fraction_in = [share, has_legs = policy().has_legs](const UnitRow& unit) {
      return has_legs ? share * static_cast<double>(Relay::steps_in(unit)) : share;
    };
    return overview;
  }

  [[nodiscard]] std::vector<Chart> charts() const override {
    std::vector<Chart> charts{{.title = "The leaders' " + measure(), .x_label = "epoch", .y_label = measure()}};
    if (measure() != "loss") charts.push_back({.title = "Their training loss", .x_label = "epoch", .y_label = "loss"});
    for (const UnitRow& unit : leaderboard().leaders(Chart::kColours)) {
      const Json result = parse_result(whole_result(results(), unit.digest));
      const std::string name = fmt::format("Unit {}: {}", unit.number, setting_text(unit.label));
      for (Chart& chart : charts) chart.series.push_back(train::learning_curve(result, chart.y_label, name));
    }
    return charts.front().series.empty() ? std::vector<Chart>{} : charts;
  }

  // The number of a relayed run gives the files of one `burro run` of it.
  [[nodiscard]] ExportedFiles files_of_unit(std::int64_t number) const override {
    if (!policy().has_legs) return Campaign::files_of_unit(number);
    if (number >= Relay::kUnitNumbersPerRun) {
      ExportedFiles files = Campaign::files_of_unit(number);
      files[std::string{kResultName}] = whole_result(results(), ledger_.unit(row_.id, number).value().digest);
      return files;
    }
    for (UnitRow& run : relay().runs()) {
      if (run.number != number || run.summary.at("status") == "running") continue;
      if (run.summary.at("status") == "stopped")
        throw InputError{fmt::format("halving stopped run {} before its end, so it has no model", number)};
      Json unit = parse_exact_json(run.text);
      unit.erase("leg");
      run.text = exact_json_text(unit);
      ExportedFiles files = files_of(run);
      std::string& text = files.at(std::string{kResultName});
      Json result = parse_result(text);
      result.at("unit").erase("leg");
      text = result_text(result.at("unit"), result);
      return files;
    }
    throw InputError{fmt::format("the campaign {} has no finished run {}", row_.name, number)};
  }

 private:
  [[nodiscard]] Relay relay() const {
    const Json* halving = find_field(row_.description, "halving");
    return {ledger_, *this, halving != nullptr ? std::optional{Halving::parse(*halving)} : std::nullopt, measure()};
  }

  [[nodiscard]] SweepUnits units_at(const std::filesystem::path& base) const {
    return {folder_, base, {.edition = edition_in(row_.progress)}, row_.progress.at("files")};
  }

  void start_again_before(const UnitRow& leg) override { relay().start_again(leg); }

  [[nodiscard]] std::vector<UnitRow> runs_with_results() const {
    return policy().has_legs ? relay().runs() : ledger_.units(row_.id, UnitState::kDone);
  }

  [[nodiscard]] bool has_more_generations() const {
    return row_.progress.contains("generations") &&
           made_generations() < SweepConfig::parse(row_.description).generations;
  }

  // Returns the steps that are planned.
  double add_work_of_legs(Overview& overview) const {
    const Relay::Work work = relay().work();
    overview.fraction = work.done / work.planned;
    overview.facts.update(
        {{"leg", row_.progress.at("leg")}, {"steps_done", work.done}, {"steps_without_halving", work.without_halving}});
    std::vector<std::vector<std::string>>& rows = overview.tables.front().rows;
    rows.push_back({"Leg", leg_costs_text(row_.progress.at("leg"))});
    rows.push_back(
        {"Steps", fmt::format("{:.0f}, of {:.0f} if every run went to its end", work.done, work.without_halving)});
    return work.planned;
  }

  void refuse_changes_to_runs(const Json& description) const {
    for (const char* key : {"unit", "folds", "leg_steps", "leg_minutes", "device"}) {
      if (description.value(key, Json{}) != row_.description.value(key, Json{}))
        refuse_change(fmt::format("its \"{}\"", key));
    }
    const bool halves =
        find_field(description, "halving") != nullptr || find_field(row_.description, "halving") != nullptr;
    if (halves && !differ_only_in_policy(description, row_.description))
      throw InputError{
          R"(with "halving" the runs that go on depend on all the others, so add another campaign for any change)"};
  }

  [[nodiscard]] ExportedFiles files_of_answer() const override {
    const Leaderboard board = leaderboard();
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
  [[nodiscard]] Leaderboard leaderboard() const { return {runs_with_results(), measure()}; }
  [[nodiscard]] std::uint64_t made_generations() const { return row_.progress.at("generations").size(); }

  RunPlan plan_legs(const SweepConfig& config, SweepUnits& units, TrainUnit& unit) {
    if (config.halving && config.halving->epochs >= unit.epochs)
      units.warn_once(
          R"(a run ends by the first rung of "halving", so it cannot be stopped early; give it more "epochs")");
    if (config.halving && std::exchange(epochs_of_last_run_, unit.epochs).value_or(unit.epochs) != unit.epochs)
      unit.edition.refuse(
          R"(the runs differ in their epochs, so "halving" would compare them at unlike points of their courses; give them the same "epochs")");
    const train::Efforts efforts = train::efforts_of(unit);
    const RunPlan plan{unit.total_steps(), unit.steps_per_epoch(), config.leg_length.steps(efforts, unit.batch),
                       efforts};
    const std::uint64_t first_rung = config.halving ? config.halving->epochs * plan.steps_per_epoch : plan.steps;
    const auto steps = static_cast<std::uint32_t>(std::min({plan.leg_steps, plan.steps, first_rung}));
    const Json costs = config.leg_length.costs(unit, efforts, steps, /*is_of_round=*/false, policy());
    if (!policy().has_legs || transfer_over_work(costs) > transfer_over_work(row_.progress.at("leg")))
      row_.progress["leg"] = costs;
    unit.set_leg({.until = steps});
    return plan;
  }

  // Returns the row of the run with this number, or of its first leg.
  UnitRow checked_unit(const SweepConfig& config, SweepUnits& units, const Json& setting, std::int64_t number) try {
    Json unit = with_setting(config.unit, setting);
    if (row_.progress.contains("sharing_holdout") && setting.contains("data")) config.add_holdout_to(unit);
    if (row_.progress.contains("sharing_holdout") && setting.contains("seed") && unit["data"].is_object() &&
        !unit["data"].contains("text"))
      unit["data"].emplace("holdout_seed", config.unit.value("seed", Json(0U)));
    std::optional<RunPlan> plan;
    SweepUnits::Made made = units.make(std::move(unit), [&](TrainUnit& parsed) {
      if (config.has_legs()) plan = plan_legs(config, units, parsed);
    });
    if (measure().empty()) row_.progress["measure"] = made.metrics.names().front();
    choice_among("measure", measure(), {made.metrics.names().begin(), made.metrics.names().end()});
    units.compare_measure(made, measure());
    made.row.campaign = row_.id;
    made.row.label = setting;
    made.row.number = number;
    made.row.queue = queue_of(made.row);
    return plan ? relay().first_leg(made.row, made.canonical, *plan) : made.row;
  } catch (const UnsoundUnitError& error) {
    throw UnsoundUnitError{message_about(setting, error)};
  } catch (const InputError& error) {
    throw InputError{message_about(setting, error)};
  }

  static std::string message_about(const Json& setting, const InputError& error) {
    return fmt::format("the unit{}{}: {}", setting.empty() ? "" : " with ", setting_text(setting), error.what());
  }

  // Returns the numbers of each setting's units. A unit that the campaign already has is not added again.
  // Nobody is there to mend a setting that a swarm reaches later, so one that is unsound gets the number 0, and no
  // score.
  Json add_units(const SweepConfig& config, SweepUnits& units, const std::vector<Json>& settings,
                 bool skips_unsound = false) {
    std::unordered_map<std::string, std::int64_t> known;
    const auto digest_of = [&](const UnitRow& unit) {
      return config.has_legs() ? Relay::digest_of_run(unit) : unit.digest;
    };
    ledger_.for_each_unit(row_.id, [&](const UnitRow& unit) { known.emplace(digest_of(unit), std::ssize(known) + 1); });
    Json numbers = Json::array();
    for (const Json& setting : settings) {
      numbers.emplace_back();
      for (const Json& run : config.runs_of(setting)) {
        const std::int64_t number = std::ssize(known) + 1;
        try {
          const UnitRow unit = checked_unit(config, units, run, number);
          const auto [entry, is_new] = known.emplace(digest_of(unit), number);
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

  void begin_swarm(const SweepConfig& config, SweepUnits& units) {
    // A span that reaches too far is better refused now than after a day.
    for (const double end : {0, 1})
      checked_unit(config, units,
                   config.runs_of(setting_at(config.swarm, std::vector(config.swarm.size(), end))).front(), 1);
    row_.progress["costs"] = Json::array();
    add_generation(config, units);
  }

  void lengthen_swarm(Json description) {
    if (!differ_only_in_policy(description, row_.description, {"generations"}) ||
        SweepConfig::parse(description).generations < made_generations()) {
      throw InputError{R"(a swarm can only be given more "generations"; add another campaign for any other change)"};
    }
    row_.description = std::move(description);
    ledger_.save(row_);
  }

  // Returns each particle's mean cost over its runs. The costs are stored, so a late result cannot redirect the swarm.
  [[nodiscard]] std::vector<double> costs_of(const Json& generation) const {
    std::map<std::int64_t, double> by_run;
    for (const UnitRow& run : runs_with_results()) {
      if (run.summary.at("status") == "done") by_run[run.number] = cost_of(run, measure());
    }
    std::vector<double> costs;
    for (const Json& numbers : generation) {
      double sum = 0;
      for (const Json& number : numbers) sum += by_run.try_emplace(number, INFINITY).first->second;
      costs.push_back(std::min(sum / static_cast<double>(numbers.size()), Swarm::kNoScore));
    }
    return costs;
  }

  void add_generation(const SweepConfig& config, SweepUnits& units) {
    Swarm swarm{config.particles, config.swarm.size(), config.seed};
    for (const Json& costs : row_.progress.at("costs")) swarm.move(costs);
    std::vector<Json> settings;
    for (std::size_t i = 0; i < config.particles; ++i) settings.push_back(setting_at(config.swarm, swarm.position(i)));
    const Json numbers = add_units(config, units, settings, /*skips_unsound=*/!row_.progress.at("costs").empty());
    row_.progress["generations"].push_back(numbers);
  }

  std::optional<std::uint32_t> epochs_of_last_run_;  // that was planned
};

}  // namespace

std::unique_ptr<Campaign> sweep_campaign(Ledger& ledger, CampaignRow row, CampaignFolder folder) {
  return std::make_unique<SweepCampaign>(ledger, std::move(row), std::move(folder));
}

}  // namespace burro::server
