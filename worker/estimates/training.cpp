#include "worker/estimates/training.h"

#include <nlohmann/json.hpp>

#include "nn/arithmetic/arithmetic.h"
#include "worker/jobs/train/state/setup.h"
#include "worker/jobs/train/state/snapshot.h"
#include "workunits/train/limits.h"

namespace burro::train {
namespace {

constexpr nn::PassChoices kOnAnyDevice{.spares_transposes = false, .overlaps_ops = true};

// An H100's multiply-adds a second.
constexpr double kFloatRate = 20e12;
constexpr double kIntegerRate = 200e12;

double h100_seconds_of(const nn::Op& op) {
  constexpr double kLaunch = 5e-6;
  const auto* product = op.arguments.as<nn::Product>();
  const double rate = product == nullptr                           ? 3 * kFloatRate
                      : product->operands == nn::ElementType::kF32 ? kFloatRate
                                                                   : kIntegerRate;
  return std::max(op.cost() / rate, kLaunch);
}

// The constants are fitted to the times of ten nets, from a linear one to a convolutional one with batch norm.
double core_seconds_of(const nn::PassOps& pass, double input_values, double moments) {
  constexpr double kMultiplyAdd = 2.5e-11;
  constexpr double kValueOfProduct = 2e-10;
  constexpr double kOtherValue = 4.9e-10;
  constexpr double kInputValue = 5.4e-9;
  constexpr double kMoment = 8.5e-10;
  double seconds = kInputValue * input_values + kMoment * moments;
  for (const nn::Op& op : pass.ops) {
    if (const auto* product = op.arguments.as<nn::Product>()) {
      const double values =
          1.0 * product->rows * product->columns + (1.0 * product->rows + product->columns) * product->depth;
      seconds += kMultiplyAdd * op.cost() + kValueOfProduct * values;
    } else {
      seconds += kOtherValue * op.lanes * op.lane_work;
    }
  }
  return seconds;
}

CostEstimate cost_of_plan(const TrainUnit& unit, const nn::StateLayout& layout, const BatchSchedule& batches,
                          const Plan& plan) {
  const double input_values = batches.columns() * static_cast<double>(unit.data.train.x.shape.size());
  CostEstimate estimate;
  for (const Phase set : {kTraining, kHoldout, kTest}) {
    Cost& cost = set == kTraining ? estimate.step : estimate.tests;
    const double passes = set == kTraining ? 1 : 1.0 * batches.samples(set) / batches.columns();
    for (const nn::Op& op : plan.passes[set].ops) {
      cost.flops += 2 * op.cost() * passes;
      cost.h100_seconds += h100_seconds_of(op) * passes;
    }
    cost.core_seconds += passes * core_seconds_of(plan.passes[set], input_values,
                                                  set == kTraining ? layout.size - layout.model_size : 0);
  }
  return estimate;
}

}  // namespace

CostEstimate estimate_cost(const TrainUnit& unit) {
  const nn::StateLayout layout = layout_of(unit);
  const auto schedule = schedule_of(unit);
  return cost_of_plan(unit, layout, *schedule, make_plan(unit, layout, *schedule, {}, /*streams=*/false, kOnAnyDevice));
}

void CostEstimate::set_time_in(Needs& needs, double steps, double epoch_ends) const {
  needs.flops = steps * step.flops + epoch_ends * tests.flops;
  needs.core_seconds = steps * step.core_seconds + epoch_ends * tests.core_seconds;
}

Needs needs_of(const TrainUnit& unit) {
  constexpr std::uint64_t kLongestEpoch = 400;  // in a result
  constexpr std::uint64_t kLongestTensorEntry = 200;
  constexpr std::uint64_t kLongestNumber = 16;
  constexpr std::uint64_t kSlack = 1 << 16;
  const nn::StateLayout layout = layout_of(unit);
  const auto schedule = schedule_of(unit);
  const BatchSchedule& batches = *schedule;
  const Plan plan = make_plan(unit, layout, batches, {}, /*streams=*/false, kOnAnyDevice);

  Needs needs;
  cost_of_plan(unit, layout, batches, plan)
      .set_time_in(needs, batches.steps_to_run(),
                   batches.epochs_before(batches.end_pass()) - batches.epochs_before(batches.first_pass()) +
                       (unit.ends_with_class_scores() ? 2 : 0));
  // A quarter of a GPU stays free for the desktop and the driver, and OpenCL promises only a quarter in one piece.
  const nn::BufferTable streamed = make_plan(unit, layout, batches, {}, /*streams=*/true, kOnAnyDevice).buffers;
  needs.gpu_bytes = std::max(streamed.total_bytes() / 3 * 4, 4 * streamed.largest().bytes);
  needs.checkpoint_bytes = Snapshot::size_for(batches.epochs(), layout);
  // The host holds the samples, a model to start from, and two snapshots. A table takes several times its size while it
  // is read. A leg also holds the state that it starts from, and the one that it writes. AUC holds every output.
  const std::uint64_t ranked = unit.scores_classes && !unit.data.labels_positions() ? unit.net.output().size() : 0;
  const std::uint64_t held = 16 * ranked * std::max(batches.samples(kHoldout), batches.samples(kTest)) +
                             loaded_bytes(unit) * (unit.data.columns ? 5 : 1) +
                             (unit.leg ? 5 : 2) * needs.checkpoint_bytes;
  needs.memory_beside_gpu_bytes = held;
  needs.memory_bytes = held + streamed.total_bytes();

  std::uint64_t words = nn::canonical_netdef(unit.net).size() + 2 * kLongestNumber * unit.data.mean_count() + kSlack;
  if (unit.data.y_standardize) words += 2 * kLongestNumber * unit.target_shape().size();
  words += 2 * kLongestNumber * (unit.loss_options.weights.size() + unit.fresh.size());
  for (const std::string& name : unit.data.class_names) words += 8 * name.size() + kLongestNumber;
  words += unit.data.canonical().dump(8).size();
  if (unit.scores_classes) words += 8 * kLongestNumber * kMaxScoredClasses;
  needs.output_bytes = {words + kLongestEpoch * batches.epochs(),
                        words + sizeof(float) * layout.model_size + 4 * kLongestTensorEntry * unit.net.layers().size()};
  if (unit.leg) needs.output_bytes.back() = std::max(needs.output_bytes.back(), needs.checkpoint_bytes + kSlack);
  return needs;
}

bool gains_much_from_bytes(const TrainUnit& unit) {
  constexpr double kLongRun = 10;  // seconds
  if (unit.arithmetic != nn::Arithmetic::kFloat32) return false;
  const std::vector<nn::ElementType> types = nn::operand_types(unit.net, nn::Arithmetic::kNarrow);
  double multiply_adds = 0;
  for (std::size_t i = 0; const nn::Layer& layer : unit.net.layers()) {
    if (types[i++] != nn::ElementType::kF32) multiply_adds += static_cast<double>(layer.type->multiply_adds(layer));
  }
  const auto schedule = schedule_of(unit);
  const double saved = 3 * multiply_adds * schedule->columns() * (1 / kFloatRate - 1 / kIntegerRate);
  const double step = estimate_cost(unit).step.h100_seconds;
  return step * schedule->steps() >= kLongRun && saved >= 0.6 * step;
}

}  // namespace burro::train
