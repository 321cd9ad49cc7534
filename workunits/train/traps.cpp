#include "workunits/train/traps.h"

#include <fmt/core.h>

#include <algorithm>

#include "support/text.h"
#include "workunits/data/value_checks.h"

namespace burro {
namespace {

using Warnings = std::vector<std::string>;

void check_batches_of_one(const TrainUnit& unit, Warnings& warnings) {
  const bool are_all_single = std::min<std::uint64_t>(unit.batch, unit.training_samples()) == 1;
  const bool ends_with_one = unit.samples_per_epoch() % unit.batch == 1 && unit.total_steps() >= unit.steps_per_epoch();
  if (!are_all_single && !ends_with_one) return;
  for (std::size_t i = 0; i < unit.net.layers().size(); ++i) {
    const nn::Layer& layer = unit.net.layers()[i];
    if (!layer.type->traits.mixes_samples || layer.input.pixels() > 1 || unit.frozen.contains(layer.name)) continue;
    warnings.push_back(fmt::format("{}, finds no variance in {} of one sample, which spoils the model; {}",
                                   unit.net.label(i), are_all_single ? "batches" : "each epoch's last batch",
                                   are_all_single ? R"(raise "batch")" : R"(say "drop_last": true)"));
    return;
  }
}

void check_dropped_samples(const TrainUnit& unit, Warnings& warnings) {
  if (const std::uint64_t dropped = unit.training_samples() - unit.samples_per_epoch(); dropped > 0 && !unit.shuffle)
    warnings.push_back(
        fmt::format(R"(with "drop_last" and no "shuffle", the last {} samples are never trained on)", dropped));
}

// A net starts with weights for inputs near 1, and with outputs near 0.
constexpr double kMostMagnitude = 1000;

void check_size_of_inputs(const TrainUnit& unit, Warnings& warnings) {
  const DataSet& data = unit.data;
  if (data.standardize || unit.data_needs().takes_tokens || data.train.x.shape.pixels() > 1) return;
  double magnitude = 0;
  for (const ValueRange& range : channel_ranges(data.train.x)) magnitude = std::max(magnitude, range.magnitude());
  if (magnitude > kMostMagnitude)
    warnings.push_back(fmt::format(
        R"(the inputs reach {:.3g}, and a net learns from values near 1; say "standardize": true)", magnitude));
}

// A loss is led by the target of the widest range.
void check_size_of_targets(const Samples& targets, Warnings& warnings) {
  constexpr double kMostRatio = 10;
  ValueRange widths;
  double magnitude = 0;
  for (const ValueRange& range : channel_ranges(targets)) {
    if (range.width() > 0) widths.add(range.width());
    magnitude = std::max(magnitude, range.magnitude());
  }
  if (widths.most > kMostRatio * widths.least) {
    warnings.push_back(fmt::format(
        R"(the targets' ranges are from {:.3g} to {:.3g} wide, so the loss will neglect the narrow ones; say "y_standardize": true)",
        widths.least, widths.most));
  } else if (magnitude > kMostMagnitude) {
    warnings.push_back(fmt::format(
        R"(the targets reach {:.3g}, and a net's outputs start near 0; say "y_standardize": true)", magnitude));
  }
}

void check_keys_that_cancel(const TrainUnit& unit, Warnings& warnings) {
  if (unit.loss->traits.takes_probabilities && nn::canonical_netdef(unit.net).ends_with("sigmoid"))
    warnings.emplace_back("the loss takes logits and applies a sigmoid itself; take the last sigmoid out of the net");
  const bool has_weights = unit.loss_options.is_balanced || !unit.loss_options.weights.empty();
  if (has_weights && unit.loss->traits.takes_labels && unit.batch == 1 && !unit.data.labels_positions())
    warnings.emplace_back(R"(a batch's loss is divided by its "weights", so they do nothing with a "batch" of 1)");
  for (const std::string& layer : unit.fresh) {
    if (unit.frozen.contains(layer))
      warnings.push_back(fmt::format(R"({} is both "fresh" and in "freeze", so it stays random)", layer));
  }
  if (unit.patience != 0 && !unit.keeps_best)
    warnings.emplace_back(R"("patience" ends the run some epochs after its best one; "keep": "best" keeps that model)");
}

// By class, how many of these samples have it. Probabilities count as two classes.
std::vector<std::uint64_t> counts_among(const TrainUnit& unit, const Samples& labels,
                                        std::span<const std::uint32_t> samples) {
  std::vector<std::uint64_t> counts(std::max(unit.data.classes(), 2U));
  for (const std::uint32_t sample : samples) ++counts.at(std::lround(labels.value(sample)));
  return counts;
}

void check_mix_of_classes(const TrainUnit& unit, const Partition& partition, std::int64_t classes, Warnings& warnings) {
  const Samples& labels = *unit.data.train.y;
  if (classes == 1 && partition.training.size() > 1)
    warnings.emplace_back(R"(all training samples are of one class; check "label")");
  std::int64_t runs = 1;
  for (std::size_t i = 1; i < partition.training.size(); ++i)
    runs += labels.value(partition.training[i]) != labels.value(partition.training[i - 1]) ? 1 : 0;
  if (!unit.shuffle && classes > 1 && runs == classes && unit.steps_per_epoch() > 1)
    warnings.emplace_back(R"(the samples are sorted by class, so each batch teaches only some; leave "shuffle" on)");
}

void check_classes_of_split(const TrainUnit& unit, Warnings& warnings) {
  const DataSet& data = unit.data;
  const Samples& labels = *data.train.y;
  const Partition partition = unit.partition();
  const std::vector<std::uint64_t> trained = counts_among(unit, labels, partition.training);
  const std::vector<std::uint64_t> held_out = counts_among(unit, labels, partition.held_out);
  std::vector<bool> is_tested(trained.size());
  for (std::uint64_t i = 0; data.test && i < data.test->x.count; ++i)
    is_tested.at(std::lround(data.test->y.value().value(i))) = true;

  const auto warn_of = [&](const auto& is_culprit, std::string_view trouble, std::string_view cure) {
    std::vector<std::string> names;
    for (std::size_t i = 0; i < trained.size(); ++i) {
      if (is_culprit(i))
        names.push_back(i < data.class_names.size() ? excerpt(data.class_names[i]) : std::to_string(i));
    }
    if (!names.empty())
      warnings.push_back(
          fmt::format("{} the class{} {}; {}", trouble, names.size() > 1 ? "es" : "", listed(names), cure));
  };
  const std::string_view cure =
      data.holdout.stratifies ? "there are too few samples" : R"("stratify": true splits each class in proportion)";
  warn_of([&](std::size_t i) { return trained[i] == 0 && held_out[i] > 0; }, "the holdout takes every sample of", cure);
  warn_of([&](std::size_t i) { return trained[i] > 0 && held_out[i] == 0 && data.holdout.exists(); },
          "the holdout has no sample of", cure);
  warn_of([&](std::size_t i) { return trained[i] + held_out[i] == 0 && is_tested[i]; }, "only the test set has",
          "the net cannot learn it");

  check_mix_of_classes(unit, partition, std::ssize(trained) - std::count(trained.begin(), trained.end(), 0), warnings);
}

}  // namespace

std::vector<std::string> traps_in(const TrainUnit& unit) {
  Warnings warnings;
  check_batches_of_one(unit, warnings);
  check_dropped_samples(unit, warnings);
  check_keys_that_cancel(unit, warnings);
  if (unit.data.train.x.as_bytes().empty()) return warnings;  // An unfinished run is read without its samples.
  const std::optional<Samples>& y = unit.data.train.y;
  if (unit.data_needs().may_have_words() && y && y->shape.size() == 1) check_classes_of_split(unit, warnings);
  check_size_of_inputs(unit, warnings);
  if (!unit.data_needs().may_have_words() && y && y->shape.pixels() == 1 && !unit.data.y_standardize)
    check_size_of_targets(*y, warnings);
  return warnings;
}

}  // namespace burro
