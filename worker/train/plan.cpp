#include "worker/train/plan.h"

#include <algorithm>

#include "worker/train/loss_ops.h"
#include "worker/train/stage.h"

namespace burro::train {
namespace {

using nn::divisor;

BufferId add_gather(PassWriter& pass, const Plan& plan, const SampleBuffer& source, const std::string& name,
                    const Standardization& standardization) {
  const Samples& samples = *source.samples;
  std::vector<float> table{samples.levels.begin(), samples.levels.end()};
  for (std::size_t i = 0; i < standardization.means.size(); ++i) {
    table.insert(table.end(), {standardization.means[i], standardization.factors[i]});
  }
  const nn::Gather gather{.columns = divisor(pass.columns),
                          .pixels = divisor(static_cast<uint>(samples.shape.pixels())),
                          .rows = static_cast<uint>(samples.shape.size()),
                          .are_bytes = samples.bytes.empty() ? 0U : 1U,
                          .standardizes = standardization.means.empty() ? 0U : 1U};
  const std::string purpose = "the table that makes " + name + " of " + pass.buffers.all()[source.buffer].purpose;
  const BufferId out = pass.batch_of("a batch of " + name, samples.shape);
  pass.label = name;
  pass.add({"gather",
            gather,
            {source.buffer, source.buffer, plan.order, pass.buffers.table(purpose, std::move(table)), out},
            pass.lanes(samples.shape)});
  return out;
}

// The same stream and draw make the same moves as the inputs'.
BufferId move_targets(PassWriter& pass, BufferId targets) {
  for (std::size_t i = 0; i < pass.unit.layers_that_move_targets(); ++i) {
    Stage stage{.layer = pass.unit.net[i], .index = i, .in = targets};
    if (stage.layer.type == LayerType::kNoise) continue;
    stage.layer.name += " on the targets";
    stage.layer.input.channels = stage.layer.output.channels = pass.unit.target_shape().channels;
    targets = ops_of(stage.layer.type).forward(pass, stage);
  }
  return targets;
}

void add_backward(PassWriter& pass, const std::vector<Stage>& stages, BufferId gradient) {
  const auto learns = [&](const Stage& stage) { return is_trained(pass.unit, stage.layer); };
  const std::size_t first = std::find_if(stages.begin(), stages.end(), learns) - stages.begin();
  bool is_gated = false;
  for (std::size_t i = stages.size(); i-- > first;) {
    pass.label = stages[i].layer.name + " backward";
    if (stages[i].slope != 1 && !is_gated) gradient = gate(pass, stages[i], gradient);
    const StageOps ops = ops_of(stages[i].layer.type);
    is_gated = ops.can_gate && i > first;
    gradient = ops.backward(pass, stages[i], {gradient, i > first, is_gated ? stages[i - 1].slope : 1});
  }
}

nn::Update update_of(const Optimizer& optimizer, const StateLayout& layout) {
  static const std::map<Optimizer::Rule, uint> rules{{Optimizer::Rule::kSgd, nn::kSgdRule},
                                                     {Optimizer::Rule::kAdam, nn::kAdamRule},
                                                     {Optimizer::Rule::kAdamW, nn::kAdamWRule},
                                                     {Optimizer::Rule::kRmsProp, nn::kRootMeanSquareRule},
                                                     {Optimizer::Rule::kAdagrad, nn::kRootMeanSquareRule},
                                                     {Optimizer::Rule::kAdadelta, nn::kAdadeltaRule}};
  const bool never_forgets = optimizer.rule == Optimizer::Rule::kAdagrad;
  return {.rule = rules.at(optimizer.rule),
          .trained = layout.trained,
          .first = layout.first_moments,
          .second = layout.second_moments,
          .momentum = optimizer.momentum,
          .square_decay = never_forgets ? 1 : optimizer.square_decay,
          .square_share = never_forgets ? 1 : 1 - optimizer.square_decay,
          .epsilon = optimizer.epsilon,
          .weight_decay = optimizer.weight_decay,
          .nesterov = optimizer.nesterov ? 1U : 0U};
}

// Gives the net's outputs.
BufferId add_forward(PassWriter& pass, std::vector<Stage>& stages, BufferId values) {
  for (Stage& stage : stages) {
    pass.label = stage.layer.name + " forward";
    stage.in = values;
    values = stage.out = ops_of(stage.layer.type).forward(pass, stage);
  }
  return values;
}

void add_batch(PassWriter& pass, const Plan& plan, Phase set, const Standardization& standardization) {
  const BufferId inputs = add_gather(pass, plan, plan.samples[set].front(), "inputs", standardization);
  const bool has_labels = pass.unit.loss == Loss::kCrossEntropy;
  const SampleBuffer& y = plan.samples[set].back();
  const BufferId targets = has_labels ? y.buffer : move_targets(pass, add_gather(pass, plan, y, "targets", {}));
  std::vector<Stage> stages = stages_of(pass.unit.net);
  const BufferId values = add_forward(pass, stages, inputs);
  pass.label = "loss";
  const BufferId gradient =
      has_labels ? add_cross_entropy(pass, values, targets, plan.order) : add_blended_loss(pass, values, targets);
  if (!pass.is_training || pass.layout.updated == 0) return;
  add_backward(pass, stages, gradient);
  pass.label = "optimizer";
  pass.add(
      {"update", update_of(pass.unit.optimizer, pass.layout), {plan.gradients, plan.state}, pass.layout.updated, 2});
}

void add_epoch_end(PassWriter& pass, const Plan& plan) {
  constexpr uint kValuesPerLane = 128;
  const nn::EpochEnd job{pass.layout.model_size, pass.layout.size, pass.layout.size / kValuesPerLane + 1};
  pass.label = "epoch";
  pass.add({"end_epoch", job, {plan.state, plan.kept_model}, job.lanes, kValuesPerLane});
}

std::vector<SampleBuffer> sample_buffers(Plan& plan, const Split& split, const std::string& name, uint columns) {
  const auto buffer_for = [&](const Samples& samples, const std::string& purpose) -> SampleBuffer {
    const std::uint64_t values = (plan.streams ? columns : samples.count) * samples.shape.size();
    return {&samples, plan.buffers.bytes(purpose, values * (samples.bytes.empty() ? sizeof(float) : 1))};
  };
  std::vector<SampleBuffer> buffers{buffer_for(split.x, "the " + name + " samples")};
  if (split.y) buffers.push_back(buffer_for(*split.y, "the " + name + " targets"));
  return buffers;
}

}  // namespace

Plan make_plan(const TrainUnit& unit, const StateLayout& layout, const BatchSchedule& batches,
               const Standardization& standardization, bool streams) {
  constexpr uint kScoresInStatus = 1 << 14;
  const uint columns = batches.columns();
  Plan plan{.streams = streams, .slot_length = nn::round_up(nn::kScoreRows * columns, nn::kWidestVector)};
  plan.slots = std::clamp(kScoresInStatus / plan.slot_length, 2U, 64U);
  plan.buffers.floats("the status", plan.slot_of(plan.slots - 1) + plan.slot_length);

  const auto writer = [&](bool is_training) { return PassWriter{unit, layout, plan.buffers, columns, is_training}; };
  plan.state = writer(true).state();
  plan.gradients = writer(true).gradients();
  plan.kept_model = plan.buffers.floats("the model from the epoch's start", layout.model_size);
  const std::uint64_t all_samples = unit.data.train.x.count + batches.samples(kTest);
  plan.order = plan.buffers.bytes("the order of samples", sizeof(uint) * (streams ? columns : all_samples));

  for (const Phase set : {kTraining, kHoldout, kTest}) {
    if (batches.samples(set) == 0) continue;
    plan.samples[set] = set == kTest ? sample_buffers(plan, unit.data.test.value(), "test", columns)
                                     : sample_buffers(plan, unit.data.train, "training", columns);
    PassWriter pass = writer(set == kTraining);
    add_batch(pass, plan, set, standardization);
    plan.ops[set] = std::move(pass.ops);
  }
  PassWriter pass = writer(true);
  add_epoch_end(pass, plan);
  plan.ops[kEpochEnd] = std::move(pass.ops);
  return plan;
}

ForwardPlan make_forward_plan(const TrainUnit& unit, const StateLayout& layout, uint columns,
                              const Standardization& standardization) {
  Plan plan{.streams = true};
  plan.buffers.bytes("the status", sizeof(nn::Status) + sizeof(float) * nn::kScoreRows * nn::kWidestVector);
  PassWriter pass{unit, layout, plan.buffers, columns, /*is_training=*/false};
  plan.state = pass.state();
  plan.order = plan.buffers.bytes("the order of samples", sizeof(uint) * columns);
  plan.samples[kTest] = sample_buffers(plan, unit.data.train, "given", columns);
  std::vector<Stage> stages = stages_of(unit.net);
  std::erase_if(stages, [](const Stage& stage) { return stage.layer.type == LayerType::kNoise; });
  const BufferId outputs =
      add_forward(pass, stages, add_gather(pass, plan, plan.samples[kTest].front(), "inputs", standardization));
  plan.ops[kTest] = std::move(pass.ops);
  return {std::move(plan), outputs};
}

}  // namespace burro::train
