#include "worker/train/kind.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "worker/train/benchmark_nets.h"
#include "worker/train/check.h"
#include "worker/train/checked_job.h"
#include "worker/train/explain.h"
#include "worker/train/figures.h"
#include "worker/train/kernel_trials.h"
#include "worker/train/needs.h"

namespace burro::train {
namespace {

constexpr std::string_view kEfficiencyName = "gemm";

class TrainingUnit final : public Unit {
 public:
  explicit TrainingUnit(TrainUnit unit) : recipe_{std::move(unit)} {}

  [[nodiscard]] Json canonical() const override { return recipe_.unit.canonical(); }

  // A cosine schedule spreads over the whole run, so each of its steps depends on the number of epochs.
  [[nodiscard]] Json lineage(Json canonical) const override {
    if (recipe_.unit.schedule.curve != Schedule::Curve::kCosine) canonical.erase("epochs");
    return canonical;
  }

  [[nodiscard]] std::string why_length_is_fixed() const override {
    if (recipe_.unit.schedule.curve == Schedule::Curve::kCosine) {
      return "A cosine schedule spreads over the whole run, so it cannot carry on from a run of another length";
    }
    return recipe_.unit.steps ? R"(A run of "steps" may end in mid-epoch, so only one of "epochs" can be made longer)"
                              : "";
  }

  [[nodiscard]] Needs needs() const override { return needs_of(recipe_.unit); }

  [[nodiscard]] std::vector<std::string> describe() const override {
    const Course& course = recipe_.course;
    return {"Net: " + canonical_netdef(recipe_.unit.net),
            fmt::format("Input: {}; parameters: {}; epochs: {}; steps: {}", recipe_.unit.data.train.x.shape.text(),
                        parameter_count(recipe_.unit.net), course.epochs(), course.steps()),
            fmt::format("Samples: {} for training, {} held out, {} for testing", course.samples(kTraining),
                        course.samples(kHoldout), course.samples(kTest))};
  }

  [[nodiscard]] Explanation explain() const override { return explain_unit(recipe_); }

  [[nodiscard]] std::unique_ptr<Job> make_job(const Target& target) const override {
    Plan plan = recipe_.plan_for(target);
    auto job = std::make_unique<TrainingJob>(recipe_, std::move(plan),
                                             nn::make_engine(target, recipe_.course.columns()), target);
    if (target.device) test_kernels_of(job->plan(), job->engine(), target.device->name);
    if (!target.device && !target.double_check) return job;
    return std::make_unique<CheckedJob>(recipe_, std::move(job), target);
  }

  [[nodiscard]] std::optional<Json> answer_in(const checkpoint::State& state) const override {
    const std::optional<History> history = Snapshot::history_in(*state);
    if (!history) return std::nullopt;
    const bool is_last = history->diverged_step != 0 ? history->diverged_step <= recipe_.course.steps()
                                                     : history->passes_done == recipe_.course.passes();
    if (!is_last) return std::nullopt;
    return answer_of(recipe_, Snapshot::decode(state, recipe_.course, recipe_.layout));
  }

  [[nodiscard]] std::map<std::string, std::string> file_digests(const Json& result) const override {
    return {{std::string{kModelName}, result.value("model", Json{}).is_string() ? result.at("model") : ""}};
  }

  [[nodiscard]] std::string summarize(const Json& result) const override { return summary_of(result); }

 private:
  Recipe recipe_;
};

std::unique_ptr<Unit> parse(const Json& object, const Locate& locate) {
  return unit_of(TrainUnit::parse(object, locate));
}

std::vector<Benchmark> benchmarks() {
  std::vector<Benchmark> all;
  for (const BenchmarkNet& net : kBenchmarkNets) {
    all.push_back({.name = std::string{net.name},
                   .make_unit = [&net] { return unit_of(net.unit()); },
                   .step_size = kBenchmarkBatch});
  }
  return all;
}

Efficiency measure_efficiency(const Target& target, Seconds duration) {
  const nn::Probe probe = nn::square_probe(target.device.value());
  const nn::ProductSpeed speed = nn::measure_product(target, probe, duration);
  return {.name = std::string{kEfficiencyName},
          .description = fmt::format("Matrix product of side {}", probe.convolution.channels),
          .flops = speed.product,
          .peak_flops = speed.peak};
}

void tune(const Target& target, const std::vector<std::string>& names) {
  std::vector<nn::Probe> probes;
  for (const std::string& name : names) {
    if (name == kEfficiencyName) probes.push_back(nn::square_probe(target.device.value()));
    for (const BenchmarkNet& net : kBenchmarkNets) {
      if (net.name == name) net.add_probes(probes);
    }
  }
  nn::tune(target, probes);
}

}  // namespace

Kind kind() {
  return {.name = TrainUnit::kKind,
          .title = "Burro network training",
          .parse = parse,
          .other_outputs = {std::string{kModelName}},
          .check = check,
          .explain_result = explain_result,
          .explain_state = explain_state,
          .find_parting = find_parting,
          .benchmarks = benchmarks,
          .trials = kernel_trials,
          .efficiency_name = kEfficiencyName,
          .measure_efficiency = measure_efficiency,
          .tune = tune};
}

std::unique_ptr<Unit> unit_of(TrainUnit unit) { return std::make_unique<TrainingUnit>(std::move(unit)); }

}  // namespace burro::train
