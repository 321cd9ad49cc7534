#include "worker/jobs/train/needs.h"

#include "worker/jobs/train/job.h"

namespace burro::train {

Needs needs_of(const TrainUnit& unit) {
  constexpr std::uint64_t kLongestEpoch = 400;  // in a result
  constexpr std::uint64_t kLongestTensorEntry = 200;
  constexpr std::uint64_t kLongestNumber = 16;
  constexpr std::uint64_t kSlack = 1 << 16;
  const nn::StateLayout layout = layout_of(unit);
  const BatchSchedule batches{unit};
  const Plan plan = make_plan(unit, layout, batches, {}, /*streams=*/false);

  Needs needs;
  for (const Phase set : {kTraining, kHoldout, kTest}) {
    const double passes =
        set == kTraining ? batches.steps() : 1.0 * batches.epochs() * batches.samples(set) / batches.columns();
    for (const nn::Op& op : plan.passes[set].ops) needs.flops += 2 * op.cost() * passes;
  }
  needs.checkpoint_bytes = Snapshot::size_for(batches.epochs(), layout);
  // On a CPU the buffers lie in the host's memory too. So do the samples, a model to start from, and two snapshots.
  needs.memory_bytes = 2 * plan.buffers.total_bytes() + 2 * needs.checkpoint_bytes;

  std::uint64_t words =
      nn::canonical_netdef(unit.net).size() + 2 * kLongestNumber * unit.data.train.x.shape.channels + kSlack;
  for (const std::string& name : unit.data.class_names) words += 8 * name.size() + kLongestNumber;
  needs.output_bytes = {words + kLongestEpoch * batches.epochs(),
                        words + sizeof(float) * layout.model_size + 4 * kLongestTensorEntry * unit.net.layers().size()};
  return needs;
}

}  // namespace burro::train
