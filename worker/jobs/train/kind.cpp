#include "worker/jobs/train/kind.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "worker/jobs/train/check.h"
#include "worker/jobs/train/first_edition.h"
#include "worker/jobs/train/loop/checked_job.h"
#include "worker/jobs/train/loop/kernel_trials.h"
#include "worker/jobs/train/plan/shard_use.h"
#include "worker/jobs/train/scored_job.h"
#include "worker/jobs/train/state/unfinished_run.h"
#include "worker/run/target_choice.h"
#include "workunits/train/input_ranges.h"
#include "workunits/train/weights/tokenizer_files.h"

namespace burro::train {
namespace {

class RunnableTraining final : public Unit {
 public:
  explicit RunnableTraining(TrainUnit unit) : setup_{std::move(unit)} {}

  [[nodiscard]] const Kind& kind() const override { return train::kind(); }
  [[nodiscard]] Json canonical() const override { return setup_.unit.canonical(); }

  // A cosine schedule spreads over the whole run, so each of its steps depends on the number of epochs.
  [[nodiscard]] Json lineage(Json canonical) const override {
    if (setup_.unit.schedule.curve != nn::RateSchedule::Curve::kCosine && !setup_.unit.leg) canonical.erase("epochs");
    return canonical;
  }

  [[nodiscard]] std::string why_length_is_fixed() const override {
    if (setup_.unit.leg) return "Each leg needs a folder of its own";
    if (setup_.unit.schedule.curve == nn::RateSchedule::Curve::kCosine) {
      return "A cosine schedule spreads over the whole run, so it cannot carry on from a run of another length";
    }
    return setup_.unit.steps ? R"(A run of "steps" may end in mid-epoch, so only one of "epochs" can be made longer)"
                             : "";
  }

  [[nodiscard]] Needs needs() const override { return needs_of(setup_.unit); }

  [[nodiscard]] std::vector<std::string> describe() const override {
    const BatchSchedule& batches = setup_.batches;
    std::vector<std::string> lines{
        "Net: " + nn::canonical_netdef(setup_.unit.net),
        fmt::format("Input: {}; parameters: {}; epochs: {}; steps: {}", setup_.unit.data.train.x.shape.text(),
                    setup_.unit.net.parameter_count(), batches.epochs(), batches.steps()),
        fmt::format("Samples: {} for training, {} held out, {} for testing", batches.samples(kTraining),
                    batches.samples(kHoldout), batches.samples(kTest))};
    if (setup_.unit.leg) lines.push_back("Leg: " + setup_.unit.leg->text());
    return lines;
  }

  [[nodiscard]] std::string advice_for(const Target& target) const override {
    const bool has_tensor_cores = target.device && takes_tensor_cores(integer_paths_of(*target.device).front());
    if (!has_tensor_cores || setup_.unit.leg || !gains_much_from_bytes(setup_.unit)) return {};
    return R"(With "arithmetic": 3 this net would train on this GPU's tensor cores, several times as fast)";
  }

  [[nodiscard]] std::unique_ptr<Job> make_job(const Target& target) const override {
    require_shards(setup_.unit);
    std::unique_ptr<TrainingJob> job;
    with_fallbacks(target, [&](const Target& chosen, bool fuses) {
      job.reset();
      Plan plan = setup_.plan_for(target, fuses);
      job = std::make_unique<TrainingJob>(setup_, std::move(plan), nn::make_engine(chosen, setup_.batches.columns()),
                                          target);
      if (!target.is_twin()) test_kernels_of(job->plan().passes, fuses, job->engine(), target_name(target));
    });
    std::unique_ptr<Job> training;
    if (!target.is_twin() || target.double_check) {
      training = std::make_unique<CheckedJob>(setup_, std::move(job), target);
    } else {
      training = std::move(job);
    }
    if (!setup_.unit.ends_with_class_scores()) return training;
    return std::make_unique<ScoredJob>(setup_, std::move(training), target);
  }

  [[nodiscard]] std::optional<Json> answer_in(const checkpoint::State& state) const override {
    const std::optional<History> history = Snapshot::history_in(*state);
    if (!history || setup_.unit.ends_with_class_scores()) return std::nullopt;
    const bool is_last = history->diverged_step != 0
                             ? history->diverged_step <= setup_.batches.steps()
                             : history->passes_done <= setup_.batches.end_pass() && is_over(setup_, *history);
    if (!is_last) return std::nullopt;
    return answer_of(setup_, Snapshot::decode(state, setup_.batches, setup_.layout));
  }

  [[nodiscard]] SideFiles side_files(bool is_finished) const override {
    const DataSet& data = setup_.unit.data;
    const bool has_ranges = !setup_.unit.data_needs().takes_tokens &&
                            (data.columns || !data.train.x.are_bytes() || data.train.x.levels.back() != 1);
    return {{std::string{kColumnsName}, data.columns ? data.columns->json_text() : ""},
            {std::string{kRangesName}, has_ranges ? ranges_json_text(data.train.x) : ""},
            {std::string{kTokenizerFilesName},
             setup_.unit.data_needs().takes_tokens && !data.is_text() ? tokenizer_side_file(inputs) : ""},
            {std::string{kUnfinishedName},
             is_finished || setup_.unit.leg ? "" : unfinished_json_text(setup_, lineage(canonical()))}};
  }

  [[nodiscard]] const TrainingSetup& setup() const { return setup_; }

 private:
  TrainingSetup setup_;
};

std::unique_ptr<Unit> parse(const Json& object, const Locate& locate) { return parse_as_begun(object, locate); }

}  // namespace

const Kind& kind() {
  static const Kind training{TrainUnit::kKind,
                             "Burro network training",
                             parse,
                             {{std::string{kModelName}, "model"}},
                             {.check_fields = check, .first_difference = first_difference}};
  return training;
}

const TrainingSetup& setup_of(const Unit& unit) { return dynamic_cast<const RunnableTraining&>(unit).setup(); }

std::unique_ptr<Unit> unit_of(TrainUnit unit) { return std::make_unique<RunnableTraining>(std::move(unit)); }

}  // namespace burro::train
