#include "worker/jobs/train/plan/plan.h"

#include <algorithm>

#include "checkpoint/frame.h"

namespace burro::train {
namespace {

using nn::divisor;

nn::PassOps batch_pass(Plan& plan, const TrainUnit& unit, const nn::StateLayout& layout, uint columns, Phase set,
                       const TrainingStatistics& statistics) {
  nn::PassBuilder pass{plan.buffers, nn::array_in(plan.state, layout.size),
                       nn::array_in(plan.gradients, layout.updated), unit.seed, columns};
  pass.choices = plan.choices;
  pass.is_training = set == kTraining;
  pass.adds_noise = pass.is_training || !unit.data.train.y;
  nn::NetOps net{pass, unit.net, layout, unit.arithmetic};
  const nn::Tensor inputs = add_gather(pass, plan.order, plan.samples[set].front(), "inputs", statistics.inputs);
  const SampleBuffer& y = plan.samples[set].back();
  const Shape target = unit.target_shape();
  nn::LossOptions options = unit.loss_options;
  if (options.is_balanced) options.weights = statistics.class_weights;
  // With halves, many lanes share the classes of each position. Only those kernels take halves.
  const uint classes = unit.net.output().channels;
  const bool cuts_classes = unit.loss->traits.takes_labels && unit.data.labels_positions() &&
                            nn::stored_type(unit.arithmetic) == nn::ElementType::kBF16;
  if (cuts_classes) options.classes_of_a_lane = std::min(options.classes_of_a_lane, classes > 4096 ? 512U : 64U);
  const nn::Tensor targets =
      unit.loss->traits.takes_labels && !unit.data.labels_positions() && options.fetches_labels(unit.net.output())
          ? y.tensor()
          : net.add_target_moves(add_gather(pass, plan.order, y, "targets", statistics.targets),
                                 unit.layers_that_move_targets(), options.ignored.value_or(0));
  const nn::Tensor outputs = net.add_forward(inputs, {}, cuts_classes && classes > options.classes_of_a_lane);
  pass.label = "loss";
  const bool ends_in_product = unit.net.layers().back().type->traits.has_outputs;  // whose gradients need no output
  const nn::Tensor gradient = unit.loss->add_ops(
      pass,
      {outputs, unit.net.output(), targets, target, {plan.order, nn::ElementType::kU32}, options, ends_in_product});
  if (pass.is_training && layout.updated != 0) {
    net.add_backward(gradient);
    unit.optimizer.add_ops(pass, layout, nn::optimizer_operands(unit.arithmetic));
  }
  return net.finish(outputs);
}

nn::Op epoch_end(const Plan& plan, const nn::StateLayout& layout) {
  return {"end_epoch",
          nn::EpochEnd{layout.model_size, layout.size},
          {nn::array_in(plan.state, layout.size)},
          {nn::array_in(plan.kept_model, layout.model_size)},
          (layout.size / nn::kEpochTurns / nn::kEpochLanes + 1) * nn::kEpochLanes,
          nn::kEpochTurns,
          "epoch: end_epoch"};
}

std::vector<SampleBuffer> sample_buffers(Plan& plan, const Split& split, const std::string& name, uint columns) {
  const auto buffer_for = [&](const Samples& samples, const std::string& purpose) -> SampleBuffer {
    const std::uint64_t values = (plan.streams ? columns : samples.count) * samples.shape.size();
    return {&samples, plan.buffers.add_bytes(purpose, values * (samples.are_bytes() ? 1 : sizeof(float)))};
  };
  std::vector<SampleBuffer> buffers{buffer_for(split.x, "the " + name + " samples")};
  if (split.y) buffers.push_back(buffer_for(*split.y, "the " + name + " targets"));
  return buffers;
}

}  // namespace

nn::Tensor add_gather(nn::PassBuilder& pass, BufferId order, const SampleBuffer& source, const std::string& name,
                      const Standardization& standardization) {
  const Samples& samples = *source.samples;
  std::vector<float> table{samples.levels.begin(), samples.levels.end()};
  for (std::size_t i = 0; i < standardization.means.size(); ++i) {
    table.insert(table.end(), {standardization.means[i], standardization.factors[i]});
  }
  // Each mean serves an equal run of a sample's values.
  const std::size_t runs = standardization.means.empty() ? samples.shape.channels : standardization.means.size();
  const nn::Gather gather{.columns = divisor(pass.columns),
                          .pixels = divisor(static_cast<uint>(samples.shape.size() / runs)),
                          .rows = static_cast<uint>(samples.shape.size()),
                          .are_bytes = samples.are_bytes() ? 1U : 0U,
                          .standardizes = standardization.means.empty() ? 0U : 1U};
  pass.label = name;
  const nn::Tensor constants = pass.buffers.add_constant("the table that makes " + name, table);
  return pass.add_map("gather", gather, {source.tensor(), source.tensor(), {order, nn::ElementType::kU32}, constants},
                      samples.shape);
}

std::size_t Plan::first_update(Phase phase) const {
  const std::vector<nn::Op>& ops = passes[phase].ops;
  return std::find_if(ops.begin(), ops.end() - 1, [&](const nn::Op& op) { return op.outputs.back().buffer == state; }) -
         ops.begin();
}

nn::StateLayout layout_of(const TrainUnit& unit) {
  return {unit.net, unit.frozen, unit.optimizer,
          checkpoint::kMaxStateBytes / 16 * 15,  // the rest is for the epochs' metrics
          unit.keeps_best ? 2U : 1U};
}

Plan make_plan(const TrainUnit& unit, const nn::StateLayout& layout, const BatchSchedule& batches,
               const TrainingStatistics& statistics, bool streams, nn::PassChoices choices) {
  constexpr uint kScoresInStatus = 1 << 14;
  const uint columns = batches.columns();
  if (unit.data.train.x.corpus) streams = true;
  Plan plan{
      .streams = streams, .choices = choices, .slot_length = nn::round_up(nn::kScoreRows * columns, nn::kWidestVector)};
  plan.slots = std::clamp(kScoresInStatus / plan.slot_length, 2U, 64U);
  const std::uint64_t all_samples = unit.training_samples() + unit.held_out_samples() + batches.samples(kTest);
  plan.buffers.add_floats("the status", plan.slot_of(plan.slots - 1) + plan.slot_length);  // it must be the first
  plan.state = plan.buffers.add_bytes("the parameters and the optimizer's state", sizeof(float) * layout.size);
  plan.order = plan.buffers.add_bytes("the order of samples", sizeof(uint) * (streams ? columns : all_samples));
  plan.gradients = plan.buffers.add_floats("the parameters' gradients", layout.updated);
  plan.kept_model = plan.buffers.add_floats("the model from the epoch's start", layout.kept_size);
  plan.samples[kTraining] = plan.samples[kHoldout] = sample_buffers(plan, unit.data.train, "training", columns);
  if (unit.data.given_holdout)
    plan.samples[kHoldout] = sample_buffers(plan, *unit.data.given_holdout, "held-out", columns);
  if (unit.data.test) plan.samples[kTest] = sample_buffers(plan, *unit.data.test, "test", columns);
  for (const Phase set : {kTraining, kHoldout, kTest}) {
    if (batches.samples(set) != 0) plan.passes[set] = batch_pass(plan, unit, layout, columns, set, statistics);
  }
  const std::vector<nn::Op>& ops = plan.passes[kTraining].ops;
  plan.forward_ops =
      std::ranges::find_if(ops, [](const nn::Op& op) { return op.label.starts_with("loss"); }) - ops.begin();
  plan.passes[kEpochEnd].ops = {epoch_end(plan, layout)};
  plan.buffers.place_temporaries(plan.passes, choices.overlaps_ops ? std::optional{plan.gradients} : std::nullopt);
  return plan;
}

}  // namespace burro::train
