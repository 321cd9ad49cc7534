#include "tools/reference/observed_pass.h"

#include <bit>

#include "worker/jobs/train/loop/job.h"
#include "worker/jobs/train/state/model.h"

namespace burro::reference {
namespace {

template <typename Element>
std::vector<Element> contents_of(const train::Trainer& trainer, nn::BufferId buffer) {
  std::vector<Element> elements(trainer.plan().buffers.all()[buffer].bytes / sizeof(Element));
  trainer.engine().read(buffer, 0, std::as_writable_bytes(std::span{elements}));
  return elements;
}

Batch batch_in(const train::Trainer& trainer, const nn::Tensor& stored, std::size_t samples) {
  const std::vector halves = contents_of<std::uint16_t>(trainer, stored.buffer);
  const auto value = [&](auto sample, auto row) {
    const std::size_t place = stored.place_of(static_cast<nn::uint>(row * stored.extents[nn::kSample] + sample));
    return std::bit_cast<float>(stored.type == nn::ElementType::kBF16
                                    ? nn::uint{halves[place]} << 16
                                    : nn::uint{halves[2 * place + 1]} << 16 | halves[2 * place]);
  };
  const Shape shape = nn::shape_of(stored);
  return {shape, listed<Values>(value, samples, shape.size())};
}

// Some losses fetch their labels themselves, so no op shows them.
Batch first_labels(const train::TrainingSetup& setup, std::size_t samples) {
  train::SampleOrder order{setup.unit, setup.batches};
  order.arrange(0);
  const auto label = [&](auto i) { return setup.unit.data.train.y->value(order.of(train::kTraining)[i]); };
  return {{}, listed<Values>(label, samples)};
}

}  // namespace

ObservedPass observe_first_pass(const train::TrainingSetup& setup, const Target& target) {
  constexpr std::size_t kValuesOfAnOutput = 1 << 18;
  const std::size_t samples = setup.batches.pass(0).live;
  // Without fusion each layer stores its output. The trainer gets only the first op, and so just begins the pass.
  train::Plan plan = setup.plan_for(target, /*fuses=*/false);
  const std::vector<nn::Op> ops = std::exchange(plan.passes, {})[train::kTraining].ops;
  plan.passes[train::kTraining].ops = {ops.front()};
  train::Trainer trainer{setup, std::move(plan), nn::make_engine(target, setup.batches.columns())};
  const train::Snapshot start = train::first_snapshot(setup);
  trainer.load_samples();
  trainer.go_to(start);
  trainer.stop_at(1);
  trainer.queue_burst(HUGE_VAL);

  ObservedPass pass{tensors_from(train::tensors_in(start.state, setup.layout))};
  for (const nn::Op& op : ops) {
    const std::string step = op.label.substr(0, op.label.find(':'));
    if (step == "optimizer") break;
    trainer.engine().prepare(op).run_whole();
    if (&op != &ops.back() && (&op + 1)->label.starts_with(step + ":")) continue;
    const nn::Tensor& result = op.outputs.back();
    if (step == "inputs") pass.inputs = batch_in(trainer, result, samples);
    if (step.ends_with("targets")) pass.targets = batch_in(trainer, result, samples);
    if (step.ends_with(" forward")) {
      pass.outputs[step.substr(0, step.find(' '))] =
          batch_in(trainer, result, std::min(samples, kValuesOfAnOutput / nn::shape_of(result).size() + 1));
    }
  }
  if (pass.targets.values.empty()) pass.targets = first_labels(setup, samples);
  std::vector gradients = contents_of<float>(trainer, trainer.plan().gradients);
  gradients.resize(setup.layout.model_size);
  pass.gradients = tensors_from(train::tensors_in(gradients, setup.layout));
  return pass;
}

}  // namespace burro::reference
