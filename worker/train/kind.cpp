#include "worker/train/kind.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "worker/train/benchmark_nets.h"
#include "worker/train/check.h"
#include "worker/train/checked_job.h"
#include "worker/train/explain.h"
#include "worker/train/kernel_trials.h"
#include "worker/train/metrics.h"
#include "worker/train/needs.h"

namespace burro::train {
namespace {

constexpr std::string_view kEfficiencyName = "gemm";

class RunnableTraining final : public Unit {
 public:
  explicit RunnableTraining(TrainUnit unit) : setup_{std::move(unit)} {}

  [[nodiscard]] Json canonical() const override { return setup_.unit.canonical(); }

  // A cosine schedule spreads over the whole run, so each of its steps depends on the number of epochs.
  [[nodiscard]] Json lineage(Json canonical) const override {
    if (setup_.unit.schedule.curve != nn::RateSchedule::Curve::kCosine) canonical.erase("epochs");
    return canonical;
  }

  [[nodiscard]] std::string why_length_is_fixed() const override {
    if (setup_.unit.schedule.curve == nn::RateSchedule::Curve::kCosine) {
      return "A cosine schedule spreads over the whole run, so it cannot carry on from a run of another length";
    }
    return setup_.unit.steps ? R"(A run of "steps" may end in mid-epoch, so only one of "epochs" can be made longer)"
                             : "";
  }

  [[nodiscard]] Needs needs() const override { return needs_of(setup_.unit); }

  [[nodiscard]] std::vector<std::string> describe() const override {
    const BatchSchedule& batches = setup_.batches;
    return {"Net: " + nn::canonical_netdef(setup_.unit.net),
            fmt::format("Input: {}; parameters: {}; epochs: {}; steps: {}", setup_.unit.data.train.x.shape.text(),
                        setup_.unit.net.parameter_count(), batches.epochs(), batches.steps()),
            fmt::format("Samples: {} for training, {} held out, {} for testing", batches.samples(kTraining),
                        batches.samples(kHoldout), batches.samples(kTest))};
  }

  [[nodiscard]] Explanation explain() const override { return explain_unit(setup_); }

  [[nodiscard]] std::unique_ptr<Job> make_job(const Target& target) const override {
    Plan plan = setup_.plan_for(target);
    auto job = std::make_unique<TrainingJob>(setup_, std::move(plan), nn::make_engine(target, setup_.batches.columns()),
                                             target);
    if (target.device) test_kernels_of(job->plan(), job->engine(), target.device->name);
    if (!target.device && !target.double_check) return job;
    return std::make_unique<CheckedJob>(setup_, std::move(job), target);
  }

  [[nodiscard]] std::optional<Json> answer_in(const checkpoint::State& state) const override {
    const std::optional<History> history = Snapshot::history_in(*state);
    if (!history) return std::nullopt;
    const bool is_last = history->diverged_step != 0 ? history->diverged_step <= setup_.batches.steps()
                                                     : history->passes_done == setup_.batches.passes();
    if (!is_last) return std::nullopt;
    return answer_of(setup_, Snapshot::decode(state, setup_.batches, setup_.layout));
  }

  [[nodiscard]] std::map<std::string, std::string> file_digests(const Json& result) const override {
    return {{std::string{kModelName}, result.value("model", Json{}).is_string() ? result.at("model") : ""}};
  }

  [[nodiscard]] std::string summarize(const Json& result) const override { return summary_of(result); }

 private:
  TrainingSetup setup_;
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
  const nn::ProductCase product_case = nn::square_case(target.device.value());
  const nn::ProductSpeed speed = nn::measure_product(target, product_case, duration);
  return {.name = std::string{kEfficiencyName},
          .description = fmt::format("Matrix product of side {}", product_case.convolution.channels),
          .flops = speed.product,
          .peak_flops = speed.peak};
}

void tune(const Target& target, const std::vector<std::string>& names) {
  std::vector<nn::ProductCase> cases;
  for (const std::string& name : names) {
    if (name == kEfficiencyName) cases.push_back(nn::square_case(target.device.value()));
    for (const BenchmarkNet& net : kBenchmarkNets) {
      if (net.name == name) net.add_product_cases(cases);
    }
  }
  nn::tune(target, cases);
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
          .find_first_difference = find_first_difference,
          .benchmarks = benchmarks,
          .trials = kernel_trials,
          .efficiency_name = kEfficiencyName,
          .measure_efficiency = measure_efficiency,
          .tune = tune};
}

std::unique_ptr<Unit> unit_of(TrainUnit unit) { return std::make_unique<RunnableTraining>(std::move(unit)); }

}  // namespace burro::train
