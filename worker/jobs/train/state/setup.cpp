#include "worker/jobs/train/state/setup.h"

#include <algorithm>

#include "support/errors.h"
#include "support/log.h"
#include "support/system.h"
#include "support/text.h"
#include "worker/jobs/train/state/model.h"
#include "worker/jobs/train/state/state_file.h"
#include "worker/run/target_choice.h"
#include "workunits/train/stored_model.h"

namespace burro::train {
namespace {

// Linux promises memory that it lacks, and kills a process that comes to use it. So this asks first.
void require_host_memory(std::uint64_t bytes) {
  if (const std::uint64_t all = system::physical_memory(), free = system::allocatable_memory(); bytes > free) {
    const std::string need = fmt::format("the unit needs {} more of the computer's memory", format_bytes(bytes));
    if (bytes > all) throw TooLargeError{fmt::format("{}, which is only {} in all", need, format_bytes(all))};
    throw MachineError{fmt::format("{}, and only {} is free; close other programs", need, format_bytes(free))};
  }
}

}  // namespace

std::uint64_t loaded_bytes(const TrainUnit& unit) {
  std::uint64_t bytes = 0;
  for (const Samples* samples : unit.data.all_samples()) bytes += samples->as_bytes().size();
  // A corpus has one block in memory, and a few numbers for the order of each sample.
  if (const Samples& x = unit.data.train.x; x.corpus)
    bytes += sizeof(uint) * (std::min(x.corpus->size(), kBlockTokens) + 4 * x.count);
  for (const auto& [name, tensor] : unit.start.tensors) bytes += sizeof(float) * tensor.values.size();
  return bytes;
}

TrainingSetup::TrainingSetup(TrainUnit parsed) : unit{std::move(parsed)}, layout{layout_of(unit)} {
  static_cast<void>(plan(true));
  statistics = statistics_of(unit);
  start = first_history(*this);
}

Plan TrainingSetup::plan_for(const Target& target, bool fuses) const {
  const std::uint64_t device_memory = target.device ? target.device->global_memory : system::physical_memory();
  const std::uint64_t memory = target.memory_limit != 0 ? std::min(device_memory, target.memory_limit) : device_memory;
  const std::uint64_t largest = target.device ? target.device->largest_buffer : memory;
  const bool is_cpu = target.cpu || (target.device && target.device->type == DeviceType::kCpu);
  const nn::PassChoices choices{.fuses = fuses,
                                .spares_transposes = !is_cpu,
                                .cuts_finely = !is_cpu,
                                .has_short_loops = is_cpu && !target.cpu,
                                .overlaps_ops = target.device && target.device->nvidia_capability != 0};

  // A quarter stays free for the desktop and the driver. The host's memory holds the samples already.
  const bool shares_memory = !target.device || target.device->shares_host_memory;
  Plan chosen = plan(false, choices);
  if (!target.device || target.shortages > 0 || (shares_memory && unit.data.train.x.are_on_disk()) ||
      chosen.buffers.total_bytes() > memory / 4 * 3 || chosen.buffers.largest().bytes > largest) {
    chosen = plan(true, choices);
  }
  if (chosen.buffers.total_bytes() > memory) {
    const std::string bound = memory == target.memory_limit ? "--memory-limit allows" : target_name(target) + " offers";
    throw TooLargeError{fmt::format("the unit needs {} of memory, and {} {}; a smaller \"batch\" or net needs less",
                                    format_bytes(chosen.buffers.total_bytes()), bound, format_bytes(memory))};
  }
  if (const nn::BufferSpec& buffer = chosen.buffers.largest(); buffer.bytes > largest) {
    throw TooLargeError{fmt::format("the unit needs {} in one piece, for {}, and {} offers at most {}",
                                    format_bytes(buffer.bytes), buffer.purpose, target_name(target),
                                    format_bytes(largest))};
  }
  // The driver has refused the unit several times. Waiting can only help one that would leave a quarter free.
  if (target.shortages == Target::kMostShortages && chosen.buffers.total_bytes() > device_memory / 4 * 3) {
    throw TooLargeError{fmt::format("the unit needs {} of the {} of {}, and its driver and the desktop leave less",
                                    format_bytes(chosen.buffers.total_bytes()), format_bytes(device_memory),
                                    target_name(target))};
  }
  // The host keeps two snapshots at most. A model file is made in the room of one, but a state file needs its own.
  const std::uint64_t snapshots = (unit.leg ? 3 : 2) * Snapshot::size_for(batches.epochs(), layout);
  require_host_memory(snapshots + (shares_memory ? chosen.buffers.total_bytes() : 0));
  log::detail("Memory: {} of {}, and {} more on the host{}", format_bytes(chosen.buffers.total_bytes()),
              format_bytes(memory), format_bytes(snapshots + loaded_bytes(unit)),
              chosen.streams && target.device ? "; the samples are streamed" : "");
  return chosen;
}

ModelFile TrainingSetup::model_file(std::span<const float> model) const {
  return {.tensors = tensors_in(model, layout), .metadata = model_metadata(unit, statistics)};
}

}  // namespace burro::train
