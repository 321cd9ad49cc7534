#include "workunits/train/checks/soundness.h"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "nn/graph/layer_type.h"
#include "workunits/data/samples/value_checks.h"
#include "workunits/fields.h"
#include "workunits/train/checks/leaks.h"

namespace burro {
namespace {

void refuse_long_warmup(const TrainUnit& unit, std::uint32_t workers) {
  const std::uint64_t steps = workers != 0 ? unit.steps_of_each(workers) : unit.total_steps();
  if (unit.schedule.warmup <= steps) return;
  throw UnsoundUnitError{fmt::format(
      R"(the "warmup" of {} steps outlasts the run's {}, so the rate would never be reached; lower it to about {}, or raise "{}")",
      unit.schedule.warmup, steps, steps / 10, unit.steps ? "steps" : "epochs")};
}

void refuse_moves_without_targets(const TrainUnit& unit) {
  if (unit.target_shape().pixels() == 1) return;
  for (std::size_t i = unit.layers_that_move_targets(); i < unit.net.layers().size(); ++i) {
    const nn::Layer& layer = unit.net.layers()[i];
    if (!layer.type->traits.moves_pixels || (!layer.type->needs_image(layer) && layer.output == layer.input)) continue;
    throw UnsoundUnitError{fmt::format(
        R"({}, moves the pixels but not their {}, which follow only moves at the start of "net", and only if they have the input's size)",
        unit.net.label(i), unit.loss->traits.takes_labels ? "labels" : "targets")};
  }
}

void refuse_idle_weights(const TrainUnit& unit) {
  const bool has_weights = unit.loss_options.is_balanced || !unit.loss_options.weights.empty();
  if (has_weights && unit.batch == 1 && !unit.data.labels_positions()) {
    throw UnsoundUnitError{
        R"(a batch's loss is divided by its "weights", so they do nothing with a "batch" of 1; raise "batch")"};
  }
}

// Published means are for values from 0 to 1, or from 0 to 255, and it is easy to give those for the other.
void refuse_unlike_given_means(const DataSet& data) {
  const std::vector<ValueRange> ranges =
      data.given.means.empty() ? std::vector<ValueRange>{} : channel_ranges(data.train.x);
  for (std::size_t i = 0; i < ranges.size(); ++i) {
    const double deviations = ranges[i].width() / data.given.deviations[i];
    if (ranges[i].width() == 0 || (deviations > 0.05 && deviations < 400)) continue;
    throw UnsoundUnitError{fmt::format(
        R"(channel {} runs from {:.3g} to {:.3g}, which a "std" of {} does not suit; "standardize" acts after "scale", and bytes are divided by 255)",
        i + 1, ranges[i].least, ranges[i].most, data.given.deviations[i])};
  }
}

// The distinct labels of these samples, up to two.
std::set<float> first_labels_among(const TrainUnit& unit, const Split& split, std::span<const std::uint32_t> samples) {
  const Samples& labels = split.y.value();
  std::set<float> found;
  for (std::uint64_t i = 0; i < samples.size() * labels.shape.size() && found.size() < 2; ++i) {
    const float label = labels.value(samples[i / labels.shape.size()] * labels.shape.size() + i % labels.shape.size());
    if (!unit.ignores(label)) found.insert(label);
  }
  return found;
}

void refuse_lack_of_classes(const TrainUnit& unit) {
  const Partition partition = unit.partition();
  const std::size_t trained = first_labels_among(unit, unit.data.train, partition.training).size();
  if (trained == 0 || (!partition.held_out.empty() &&
                       first_labels_among(unit, unit.data.split_with_holdout(), partition.held_out).empty())) {
    throw UnsoundUnitError{fmt::format(R"(the loss's "ignore" leaves out every label of the {} samples)",
                                       trained == 0 ? "training" : "held-out")};
  }
  if (trained == 1 && unit.data.train.y.value().shape.size() == 1 && partition.training.size() > 1)
    throw UnsoundUnitError{
        R"(all training samples are of one class, so there is nothing to learn; check "label" or "y")"};
}

// Label maps mark a pixel without a label by 255, far above their classes.
void refuse_void_as_class(const Json& typed, const TrainUnit& unit) {
  constexpr std::ptrdiff_t kMostClasses = 200;
  const Json* loss = find_field(typed, "loss");
  const bool is_said = loss != nullptr && loss->is_object() && find_field(*loss, "ignore") != nullptr;
  if (is_said || !unit.data_needs().are_labels || !unit.data.labels_positions() || unit.data_needs().takes_tokens ||
      unit.data.highest_label.number != kVoidLabel)
    return;
  const std::vector<std::uint64_t> counts = unit.class_counts(unit.partition().training);
  const auto is_used = [](std::uint64_t count) { return count != 0; };
  if (std::ranges::count_if(counts, is_used) <= 2 ||
      std::any_of(counts.begin() + kMostClasses, counts.end() - 1, is_used))
    return;
  throw UnsoundUnitError{fmt::format(
      R"(the label 255 ({}) stands far above the others. If it marks unlabelled pixels, say "loss": {{"ignore": 255}}; if it is a class, {{"ignore": -100}})",
      unit.data.highest_label.place)};
}

}  // namespace

void refuse_unsound(const Json& typed, std::uint32_t workers, const TrainUnit& unit) {
  refuse_long_warmup(unit, workers);
  refuse_idle_weights(unit);
  refuse_unlike_given_means(unit.data);
  refuse_leaks(unit);
  refuse_moves_without_targets(unit);
  if (!unit.data_needs().may_have_words() || !unit.data.train.y || unit.data.train.x.corpus) return;
  refuse_lack_of_classes(unit);
  refuse_void_as_class(typed, unit);
}

}  // namespace burro
