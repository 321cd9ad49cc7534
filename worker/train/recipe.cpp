#include "worker/train/recipe.h"

#include <algorithm>

#include "support/errors.h"
#include "support/log.h"
#include "support/system.h"
#include "support/text.h"
#include "worker/target_choice.h"
#include "worker/train/model.h"
#include "workunits/train/stored_model.h"

namespace burro::train {

Recipe::Recipe(TrainUnit parsed) : unit{std::move(parsed)}, layout{unit}, course{unit} {
  static_cast<void>(plan(true));
  if (unit.data.standardize) {
    standardization = standardization_of(unit.data.train.x, SampleOrder{unit, course}.of(kTraining));
  }
}

Plan Recipe::plan_for(const Target& target) const {
  std::uint64_t memory = target.device ? target.device->global_memory : system::physical_memory();
  if (target.memory_limit != 0) memory = std::min(memory, target.memory_limit);
  const std::uint64_t largest = target.device ? target.device->largest_buffer : memory;

  // A quarter stays free for the desktop and the driver. The twin's memory holds the samples already.
  Plan chosen = plan(false);
  if (!target.device || target.thrift > 0 || chosen.buffers.total_bytes() > memory / 4 * 3 ||
      chosen.buffers.largest().bytes > largest) {
    chosen = plan(true);
  }
  if (chosen.buffers.total_bytes() > memory) {
    const std::string bound = memory == target.memory_limit ? "--memory-limit allows" : target_name(target) + " offers";
    throw UnfitDeviceError{fmt::format("the unit needs {} of memory, and {} {}; a smaller \"batch\" or net needs less",
                                       format_bytes(chosen.buffers.total_bytes()), bound, format_bytes(memory))};
  }
  if (const BufferSpec& buffer = chosen.buffers.largest(); buffer.bytes > largest) {
    throw UnfitDeviceError{fmt::format("the unit needs {} in one piece, for {}, and {} offers at most {}",
                                       format_bytes(buffer.bytes), buffer.purpose, target_name(target),
                                       format_bytes(largest))};
  }
  log::detail("Memory: {} of {}{}", format_bytes(chosen.buffers.total_bytes()), format_bytes(memory),
              chosen.streams && target.device ? "; the samples are streamed" : "");
  return chosen;
}

std::string Recipe::model_file(std::span<const float> model) const {
  return safetensors_bytes({.tensors = tensors_in(model, unit.net, layout),
                            .metadata = model_metadata(unit, standardization.means, standardization.factors)});
}

}  // namespace burro::train
