// One model from many machines. In each round every worker trains a leg from the same state, and the server merges
// them.

#include "server/campaigns/kinds.h"
#include "server/campaigns/rounds/round_states.h"
#include "server/campaigns/rounds/rounds_config.h"
#include "server/campaigns/rounds/rounds_record.h"
#include "support/log.h"
#include "support/text.h"
#include "worker/jobs/train/state/state_file.h"

namespace burro::server {
namespace {

// The units are the legs, round by round, and last the one that scores the model. A label has the `round`, from 1, the
// canonical `leg` and the starting state. The campaign's progress is set once, when it is added. It holds the
// `edition`, the `canonical` unit, each worker's `steps`, the `efforts` of a step and of the last scores, the samples
// that are `scored` in a round and their `scored_fraction` of those scores, and the costs of a `leg`. It `refreshes` if
// a merge leaves batch norm's running statistics behind, and it may say that each worker `packs` its upload.
class RoundsCampaign final : public TrainingCampaign {
 public:
  using TrainingCampaign::TrainingCampaign;

  void adopt(Json description, const std::filesystem::path& base) override {
    const std::filesystem::path unit_base = read_unit_into(description, base);
    const RoundsConfig wanted = RoundsConfig::parse(description);
    const Json earlier = std::exchange(row_.description, std::move(description));
    if (row_.progress.empty()) return begin(wanted, unit_base);
    if (!differ_only_in_policy(earlier, row_.description, {"keep_states"}) ||
        changed_file_among(stored_names_in(wanted.unit, last_leg().text), unit_base)) {
      throw InputError{
          R"(the model depends on this file and its data, so add another campaign for any change to them)"};
    }
    ledger_.save(row_);
  }

  void make_units(std::int64_t /*wanted*/, const std::optional<std::string>& /*queue*/) override { begin_next_round(); }
  bool merge_finished_units(std::int64_t /*most*/) override {
    begin_next_round();
    return false;
  }

  [[nodiscard]] bool has_more_units() const override { return !finished_round().empty(); }

  void merge_states() override {
    const std::vector<UnitRow> legs = finished_round();
    if (legs.empty() || states().is_merged(legs)) return;
    try {
      states().merge(legs, leg_in(legs.front()).until);
    } catch (const std::runtime_error&) {
      // Another process may have merged them meanwhile. Otherwise a `distrust` has gone back to a round that was
      // merged.
      ledger_.transact([&] {
        if (states().is_merged(legs) || go_back_if_state_is_lost(legs.front())) return;
        const auto is_whole = [&](const UnitRow& leg) { return results().has(leg.digest, kModelName); };
        if (std::all_of(legs.begin(), legs.end(), is_whole)) throw;
        for (const UnitRow& leg : legs) {
          if (!is_whole(leg)) do_again(leg);
        }
      });
    }
  }

  void unmerge() override {
    std::optional<std::int64_t> round;
    ledger_.for_each_unit(row_.id, [&](const UnitRow& leg) {
      if (!round && leg.state != UnitState::kDone) round = round_of(leg);
    });
    if (round) ledger_.remove_units_between(row_.id, *round * workers() + 1, ledger_.last_number(row_.id));
  }

  void log_advice() const override {
    const Json& costs = row_.progress.at("leg");
    warn_if_transfer_outweighs_work(costs);
    if (!config().keeps_states) return;
    log::info(R"(The states of all {} rounds will take up to {} here; "keep_states": false deletes them as it goes)",
              rounds(), format_bytes(2 * rounds() * natural_in(costs.at("download_bytes"))));
  }

  [[nodiscard]] Overview overview() const override {
    constexpr std::size_t kShown = 10;
    constexpr std::size_t kListed = 1000;
    const RoundsRecord past = record();
    const UnitRow last = last_leg();
    const bool is_over = leg_in(last).only_scores();
    const std::string divergence = divergence_text();
    const std::int64_t round = round_of(last) - (is_over ? 1 : 0);
    const double share = 1 / static_cast<double>((is_over ? round : rounds()) * workers() + 1);
    Overview overview{
        .fraction =
            is_over && last.state == UnitState::kDone ? 1 : share * static_cast<double>(past.legs().rows.size()),
        .fraction_in = [share](const UnitRow& /*unit*/) { return share; },
        .facts = {{"workers", workers()},
                  {"round", round},
                  {"rounds", rounds()},
                  {"leg", row_.progress.at("leg")},
                  {"scored_samples", row_.progress.at("scored")},
                  {"diverged", !divergence.empty()},
                  {"diverged_legs", past.diverged_legs()},
                  {"latest_rounds", past.json(kListed)}},
        .tables = {{.rows = {{"Round", fmt::format("{} of {}, with {} workers", round, rounds(), workers())},
                             {"Leg", leg_costs_text(row_.progress.at("leg"))},
                             {"Scores", fmt::format("on {} of the held-out samples, but the last round's on all",
                                                    natural_in(row_.progress.at("scored")))}}},
                   past.table(kShown)}};
    if (!divergence.empty()) overview.tables.front().rows.push_back({"Diverged", divergence});
    return overview;
  }

  [[nodiscard]] std::vector<Chart> charts() const override { return record().charts(); }

 private:
  [[nodiscard]] RoundsConfig config() const { return RoundsConfig::parse(row_.description); }
  [[nodiscard]] RoundStates states() const { return {results(), config().outer}; }
  [[nodiscard]] std::int64_t workers() const { return config().workers; }
  [[nodiscard]] std::int64_t steps() const { return row_.progress.at("steps"); }
  [[nodiscard]] std::int64_t leg_steps() const { return row_.progress.at("leg").at("steps"); }
  [[nodiscard]] std::int64_t rounds() const { return (steps() + leg_steps() - 1) / leg_steps(); }
  [[nodiscard]] std::uint32_t end_of_round(std::int64_t round) const {
    return static_cast<std::uint32_t>(std::min(steps(), round * leg_steps()));
  }
  [[nodiscard]] UnitRow last_leg() const { return ledger_.unit(row_.id, ledger_.last_number(row_.id)).value(); }
  static Leg leg_in(const UnitRow& unit) { return Leg::from_canonical(unit.label.at("leg")); }
  static std::int64_t round_of(const UnitRow& unit) { return unit.label.at("round"); }

  // It is empty unless the campaign has ended by diverging.
  [[nodiscard]] std::string divergence_text() const {
    const UnitRow last = last_leg();
    const Leg leg = leg_in(last);
    const bool is_unsound = last.state == UnitState::kDone && last.summary.at("status") == "diverged";
    if (!leg.only_scores() || (leg.after == steps() && !is_unsound)) return "";
    return fmt::format("in round {}; the model is that after step {}{}", round_of(last) - 1, leg.after,
                       is_unsound ? ", and its outputs are not finite" : "");
  }

  [[nodiscard]] RoundsRecord record() const {
    RoundsRecord all;
    ledger_.for_each_unit(row_.id, [&](const UnitRow& leg) { all.add(leg); });
    return all;
  }

  void begin(const RoundsConfig& wanted, const std::filesystem::path& unit_base) {
    StoredUnits units{folder_, unit_base, {.workers = wanted.workers}};
    ModelFile first_state;
    StoredUnits::Made run = units.make(wanted.unit, [&](TrainUnit& unit) {
      first_state = train::first_state_of_rounds(unit);
      row_.progress = plan_rounds(wanted, unit);
    });
    row_.progress["canonical"] = run.canonical;
    ledger_.save(row_);
    run.row.campaign = row_.id;
    add_round(run.row, 1, states().add_first(first_state), {.until = end_of_round(1)});
  }

  // The running statistics are the workers' mean, but the outer optimizer takes the weights past theirs. Each batch
  // closes a tenth of that gap, and costs a third of a step. The model's are refreshed in full.
  [[nodiscard]] std::uint32_t batches_to_refresh(const Leg& leg) const {
    constexpr std::int64_t kForScores = 32;
    constexpr std::int64_t kForModel = 100;
    if (!row_.progress.value("refreshes", false) || leg.after == 0 || leg.worker != 0) return 0;
    return static_cast<std::uint32_t>(leg.only_scores() ? kForModel : std::min(kForScores, leg_steps()));
  }

  // Returns the progress. It leaves the unit as the final leg, which needs the most memory.
  [[nodiscard]] Json plan_rounds(const RoundsConfig& wanted, TrainUnit& unit) const {
    constexpr std::uint64_t kMostLegs = 1'000'000;
    unit.set_leg({.workers = wanted.workers, .packs = wanted.packs});
    const train::CostEstimate efforts = train::estimate_cost(unit);
    const std::uint64_t all_steps = unit.steps_of_each(wanted.workers);
    const auto steps_per_leg =
        static_cast<std::uint32_t>(std::min<std::uint64_t>(wanted.leg_length.steps(efforts, unit.batch), all_steps));
    if (all_steps / steps_per_leg * wanted.workers > kMostLegs)
      throw InputError{fmt::format("the rounds take over {} legs; make them longer", kMostLegs)};
    Leg::check_length_of_round(steps_per_leg, unit.batch);
    const std::uint64_t batch = std::min<std::uint64_t>(unit.batch, (unit.training_samples() - 1) / wanted.workers + 1);
    // Scoring a sample costs less than training on it, so this is under a tenth of the work.
    const std::uint64_t scored = std::clamp<std::uint64_t>(steps_per_leg * batch / 10, 1, unit.held_out_samples());
    const std::uint64_t tested = unit.held_out_samples() + (unit.data.test ? unit.data.test->x.count : 0);
    const bool is_plain_mean = wanted.outer.rate == 1 && wanted.outer.momentum == 0;
    return {{kEditionKey, kCurrentEdition},
            {"refreshes", unit.has_running_statistics() && !is_plain_mean},
            {"packs", wanted.packs},
            {"steps", all_steps},
            {"efforts", efforts_json(efforts)},
            {"scored", scored},
            {"scored_fraction", static_cast<double>(scored) / static_cast<double>(tested)},
            {"leg", wanted.leg_length.costs(unit, efforts, steps_per_leg, /*is_of_round=*/true, policy())}};
  }

  // `leg` has the steps. The first worker also scores the state, unless that is the untrained one.
  void add_round(const UnitRow& pattern, std::int64_t round, const StartingState& state, Leg leg) {
    leg.workers = config().workers;
    leg.digest = state.digest;
    leg.packs = row_.progress.value("packs", false);
    for (leg.worker = 0; leg.worker < (leg.only_scores() ? 1 : leg.workers); ++leg.worker) {
      const bool scores = leg.worker == 0 && leg.after > 0 && !leg.only_scores();
      leg.scored = scores ? row_.progress.at("scored").get<std::uint32_t>() : 0;
      leg.refresh = batches_to_refresh(leg);
      UnitRow unit = row_of_leg(pattern, row_.progress.at("canonical"), leg);
      unit.number = (round - 1) * leg.workers + leg.worker + 1;
      unit.label = {{"round", round}, {"leg", leg.canonical()}};
      state.put_into(unit.label);
      const double scored_fraction = scores ? row_.progress.at("scored_fraction").get<double>() : 0;
      efforts_in(row_.progress.at("efforts"))
          .set_time_in(unit.needs, leg.until - leg.after + leg.refresh / 3.0, leg.only_scores() ? 1 : scored_fraction);
      unit.queue = queue_of(unit);
      ledger_.save(unit);
    }
  }

  // Returns the legs of the last round if all are done, and it is not the final scoring.
  [[nodiscard]] std::vector<UnitRow> finished_round() const {
    const UnitRow last = last_leg();
    if (last.state != UnitState::kDone || leg_in(last).only_scores() || ledger_.first_open_unit(row_.id)) return {};
    std::vector<UnitRow> legs = ledger_.units_between(row_.id, last.number - workers() + 1, last.number);
    const auto is_done = [](const UnitRow& leg) { return leg.state == UnitState::kDone; };
    return std::all_of(legs.begin(), legs.end(), is_done) ? legs : std::vector<UnitRow>{};
  }

  // After a round that has diverged, the model is that of the state before it.
  void begin_next_round() {
    const std::vector<UnitRow> legs = finished_round();
    if (row_.state == CampaignState::kCancelled || legs.empty() || !states().is_merged(legs)) return;
    const std::int64_t round = round_of(legs.front());
    const Leg ended = leg_in(legs.front());
    const StartingState before = StartingState::of(legs.front()).value();
    if (const std::optional<StartingState> state = states().state_after(legs)) {
      add_round(legs.front(), round + 1, *state, {.after = ended.until, .until = end_of_round(round + 1)});
      if (!config().keeps_states && round > 1) states().drop(before);
    } else {
      log::warning("{} has diverged in round {}, and ends there. Try a lower rate", row_.name, round);
      add_round(legs.front(), round + 1, before, {.after = ended.after, .until = ended.after});
    }
    for (const UnitRow& leg : legs) results().drop(leg.digest, kModelName);
  }

  // The first state is never deleted.
  void start_again_before(const UnitRow& leg) override {
    if (round_of(leg) == 1)
      throw InputError{fmt::format("{} lacks the first state; `restore` a backup", folder_.results().string())};
    const std::int64_t last = ledger_.last_number(row_.id);
    for (UnitRow& unit : ledger_.units_between(row_.id, 1, last)) {
      if (round_of(unit) > 1) results().erase(StartingState::of(unit).value().key);
      do_again(std::move(unit));
    }
    ledger_.remove_units_between(row_.id, workers() + 1, last);
  }

  [[nodiscard]] ExportedFiles files_of_answer() const override {
    const RoundsRecord past = record();
    Table by_round = past.table(SIZE_MAX);
    std::reverse(by_round.rows.begin(), by_round.rows.end());
    ExportedFiles files{{"rounds.csv", by_round.csv()}, {"legs.csv", past.legs().csv()}};
    if (const UnitRow last = last_leg(); last.state == UnitState::kDone && leg_in(last).only_scores()) {
      files.merge(files_of(last));
      if (const std::string divergence = divergence_text(); !divergence.empty())
        log::warning("{} diverged {}", row_.name, divergence);
    } else {
      log::warning("the last round is not over, so there is no model yet");
    }
    return files;
  }
};

}  // namespace

std::unique_ptr<Campaign> rounds_campaign(Ledger& ledger, CampaignRow row, CampaignFolder folder) {
  return std::make_unique<RoundsCampaign>(ledger, std::move(row), std::move(folder));
}

}  // namespace burro::server
