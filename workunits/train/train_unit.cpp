#include "workunits/train/train_unit.h"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "support/errors.h"
#include "workunits/fields.h"
#include "workunits/train/corrections.h"
#include "workunits/train/cross_checks.h"
#include "workunits/train/limits.h"
#include "workunits/train/optimizer.h"
#include "workunits/train/soundness.h"
#include "workunits/train/start.h"
#include "workunits/train/warnings.h"

namespace burro {
namespace {

// Names the key in any InputError from `action`.
template <typename Action>
auto within(std::string_view key, const Action& action) try {
  return action();
} catch (const InputError& error) {
  throw InputError{fmt::format("\"{}\": {}", key, error.what())};
}

nn::Arithmetic parse_arithmetic(const Json& object) {
  const BigInt arithmetic = whole_number_field(object, "arithmetic").value_or(1);
  if (arithmetic > 2)
    throw InputError{R"(this version of Burro only knows "arithmetic": 1 and 2; upgrade to run this unit)"};
  if (arithmetic < 1) throw InputError{R"("arithmetic" must be 1 or 2)"};
  return arithmetic == 1 ? nn::Arithmetic::kFloat32 : nn::Arithmetic::kInt8;
}

void check_edition(const Json& object) {
  const BigInt edition = whole_number_field(object, kEditionKey).value_or(kCurrentEdition);
  if (edition > kCurrentEdition)
    throw InputError{R"(this version of Burro only knows "edition": 2; upgrade to run this unit)"};
  if (edition < kCurrentEdition) throw InputError{R"("edition" must be 2, or be left out)"};
}

nn::Graph parse_net(const Json& object) {
  const std::optional<std::string> netdef = text_field(object, "net");
  if (!netdef) throw InputError{R"("net" is missing; "100n-relu-10n" is a small one)"};
  return within("net", [&] { return nn::parse_netdef(*netdef); });
}

void parse_length(const Json& object, TrainUnit& unit) {
  const std::optional<std::uint64_t> epochs = count_field(object, "epochs", 1, kMaxEpochs);
  const std::optional<std::uint64_t> steps = count_field(object, "steps", 1, kMaxSteps);
  if (epochs && steps) throw InputError{R"(give "epochs" or "steps", not both)"};
  if (epochs) unit.epochs = static_cast<std::uint32_t>(*epochs);
  if (steps) unit.steps = static_cast<std::uint32_t>(*steps);
  unit.epoch_steps = static_cast<std::uint32_t>(count_field(object, "epoch_steps", 1, kMaxSteps).value_or(0));
}

// The limits on epochs and on steps both hold, whichever of the two the unit gives.
std::uint32_t checked_epochs(const TrainUnit& unit) {
  const std::uint64_t steps = unit.total_steps();
  const std::uint64_t epochs = (steps - 1) / unit.steps_per_epoch() + 1;
  if (steps > kMaxSteps) {
    throw InputError{fmt::format(R"({} epochs take {} steps, and the limit is {}; lower "epochs" or raise "batch")",
                                 epochs, steps, kMaxSteps)};
  }
  if (epochs > kMaxEpochs) {
    throw InputError{fmt::format(R"({} steps take {} epochs, and the limit is {}; {})", steps, epochs, kMaxEpochs,
                                 unit.epoch_steps != 0 ? R"(raise "epoch_steps")" : R"(lower "steps")")};
  }
  return static_cast<std::uint32_t>(epochs);
}

// With "epoch_steps", the canonical unit gives its length in steps.
void settle_length(std::uint32_t workers, TrainUnit& unit) {
  if (unit.epoch_steps != 0 && workers != 0)
    throw InputError{R"(rounds cannot go with "epoch_steps"; they score the model after each round)"};
  if (unit.epoch_steps == unit.steps_through_samples()) unit.epoch_steps = 0;
  const std::uint64_t steps = unit.total_steps();
  unit.epochs = checked_epochs(unit);
  if (unit.epoch_steps == 0) return;
  unit.steps = static_cast<std::uint32_t>(steps);
  if (std::min<std::uint64_t>(unit.epoch_steps, steps) * std::min<std::uint64_t>(unit.batch, unit.training_samples()) >
      kMaxSamples)
    throw InputError{R"(an epoch may train on at most 2^30 samples; lower "epoch_steps")"};
}

void parse_early_stopping(const Json& object, TrainUnit& unit) {
  unit.keeps_best = choice_field(object, "keep", {"last", "best"}) == 1;
  unit.patience = static_cast<std::uint32_t>(count_field(object, "patience", 1, kMaxEpochs).value_or(0));
}

Shape shape_of_stored_targets(const DataSet& data) { return data.train.y ? data.train.y->shape : data.train.x.shape; }

// The loss keeps the default label to ignore only where one occurs: in the data, or in the border that a shift leaves.
void settle_ignored_label(TrainUnit& unit) {
  std::optional<float>& ignored = unit.loss_options.ignored;
  if (ignored && !unit.data.class_names.empty())
    throw InputError{R"(the loss's "ignore" needs labels that are numbers; a row whose label is empty is left out)"};
  const auto shifts = [](const nn::Layer& layer) { return layer.padding != Extent{0, 0}; };
  const bool has_border =
      std::ranges::any_of(std::span{unit.net.layers()}.first(unit.layers_that_move_targets()), shifts);
  if (unit.data.has_ignored_labels) {
    ignored = ignored.value_or(kDefaultIgnoredLabel);
  } else if (ignored == kDefaultIgnoredLabel && !has_border) {
    ignored.reset();
  }
}

void fit_net_to_data(TrainUnit& unit) try {
  within("net", [&] {
    unit.net.infer_types(unit.data.train.x.shape);
    check_images_are_not_flat(unit.net, unit.data.train.x.shape);
    check_tokens(unit.net, unit.data.highest_token);
  });
  settle_ignored_label(unit);
  check_output_suits_loss(unit);
  const std::size_t classes = unit.masks.values.size();
  if (classes != 0 &&
      (!unit.data_needs().are_labels || !unit.data.labels_positions() || classes != unit.net.output().channels))
    throw InputError{fmt::format(
        R"("masks" has {0} classes, so the unit needs label maps, and a net that ends with {0}c1)", classes)};
} catch (const InputError& error) {
  throw InputError{error.what() + advice_on_size(unit)};
}

// Reads the keys that need no file.
TrainUnit parse_settings(const Json& object, Edition edition) {
  // These two come first, as a newer unit may have newer keys.
  check_edition(object);
  TrainUnit unit{.arithmetic = parse_arithmetic(object), .edition = edition};
  require_known_keys(object,
                     {"kind",       "data",   "net",   "loss",        "optimizer",    "schedule",  "init", "freeze",
                      "batch",      "epochs", "steps", "seed",        "shuffle",      "drop_last", "keep", "patience",
                      "arithmetic", "leg",    "masks", "epoch_steps", "class_scores", kEditionKey});
  unit.net = parse_net(object);
  unit.loss = parse_loss(object);
  unit.loss_options = parse_loss_options(object, *unit.loss);
  unit.optimizer = parse_optimizer(object);
  unit.schedule = parse_schedule(object);
  unit.frozen = within("freeze", [&] { return layers_named(find_field(object, "freeze"), unit.net); });
  unit.batch = static_cast<std::uint32_t>(count_field(object, "batch", 1, kMaxBatch).value_or(unit.batch));
  parse_length(object, unit);
  unit.seed = count_field(object, "seed", 0, std::numeric_limits<std::uint64_t>::max()).value_or(unit.seed);
  unit.shuffle = flag_field(object, "shuffle").value_or(unit.shuffle);
  unit.drops_last = flag_field(object, "drop_last").value_or(false);
  parse_early_stopping(object, unit);
  unit.scores_classes = flag_field(object, "class_scores").value_or(false);
  if (const Json* masks = find_field(object, "masks"))
    unit.masks = within("masks", [&] { return MaskClasses::parse(*masks); });
  return unit;
}

}  // namespace

TrainUnit TrainUnit::parse(const Json& object, const Locate& locate, const UnitReading& reading) {
  TrainUnit unit = parse_settings(object, reading.edition);
  const bool corrects = !unit.edition.is_first;
  if (corrects) correct_last_activation(unit);
  const Json* data = find_field(object, "data");
  if (data == nullptr) throw InputError{R"("data" is missing; it names the files, as in {"x": "x.npy", "y": "y.npy"})"};
  Start start = within("init", [&] { return Start::parse(object, unit, locate); });
  std::optional<Leg> leg;
  if (const Json* part = find_field(object, "leg")) leg = within("leg", [&] { return Leg::parse(*part, locate); });
  const std::uint32_t workers = leg ? leg->workers : reading.workers;

  unit.data = reading.load(*data, unit.data_needs(), locate);
  if (unit.data.holdout.seed == unit.seed) unit.data.holdout.seed.reset();
  unit.data.settle_holdout(unit.seed, unit.data_needs());
  if (unit.watches_holdout() && !unit.data.holdout.exists())
    throw InputError{R"("keep": "best" and "patience" go by the held-out loss; give "data" a "holdout", such as 0.2)"};
  fit_net_to_data(unit);
  check_batch_size(unit);
  if (corrects) correct_last_batch(object, workers, unit);
  settle_length(workers, unit);
  if (unit.scores_classes) check_class_scores(unit);
  within("init", [&] { std::move(start).apply_to(unit, object); });
  if (corrects) {
    refuse_unsound(object, workers, unit);
    correct_sizes_of_values(object, unit);
  }
  if (leg) within("leg", [&] { unit.set_leg(std::move(*leg)); });
  unit.warnings = warnings_about(unit);
  return unit;
}

Json TrainUnit::canonical() const {
  const TrainUnit preset;
  Json object{{"kind", kKind}, {"data", data.canonical()}, {"net", nn::canonical_netdef(net)}};
  if (Json value = canonical_form(*loss, loss_options); value != preset.loss->traits.name)
    object["loss"] = std::move(value);
  if (Json value = canonical_form(optimizer); !value.empty()) object["optimizer"] = std::move(value);
  if (Json value = canonical_form(schedule); !value.empty()) object["schedule"] = std::move(value);
  if (initialization != preset.initialization) object["init"] = canonical_start(*this);
  if (!frozen.empty()) object["freeze"] = frozen;
  if (batch != preset.batch) object["batch"] = batch;
  if (steps) object["steps"] = *steps;
  if (!steps && epochs != preset.epochs) object["epochs"] = epochs;
  if (seed != preset.seed) object["seed"] = seed;
  if (arithmetic != preset.arithmetic) object["arithmetic"] = static_cast<unsigned>(arithmetic);
  if (shuffle != preset.shuffle) object["shuffle"] = shuffle;
  if (drops_last) object["drop_last"] = true;
  if (keeps_best) object["keep"] = "best";
  if (patience != 0) object["patience"] = patience;
  if (epoch_steps != 0) object["epoch_steps"] = epoch_steps;
  if (scores_classes) object["class_scores"] = true;
  if (!masks.values.empty()) object["masks"] = masks.canonical();
  if (leg) object["leg"] = leg->canonical();
  return object;
}

void TrainUnit::set_leg(Leg part) {
  if (!part.digest.empty() && StateHeader::of(part.state).run != digest_of_run(canonical()))
    throw InputError{R"(the state in "from" is of another run: the units may differ only in their "leg")"};
  if (part.is_of_round() && watches_holdout()) throw InputError{R"(rounds cannot go with "keep" or "patience")"};
  if (part.workers > training_samples())
    throw InputError{fmt::format(R"({} "workers" need as many training samples)", part.workers)};
  const std::uint64_t last = part.is_of_round() ? steps_of_each(part.workers) : total_steps();
  if (part.until > last) throw InputError{fmt::format(R"("until" is past the run's last step, {})", last)};
  if (part.is_of_round()) Leg::check_length_of_round(part.until - part.after, batch);
  if (part.refresh != 0 && !has_running_statistics())
    throw InputError{R"("refresh" needs a batch norm that is not frozen)"};
  if (part.scored > held_out_samples())
    throw InputError{fmt::format(R"("score" is more than the {} held-out samples)", held_out_samples())};
  leg = std::move(part);
}

DataNeeds TrainUnit::data_needs() const {
  DataNeeds needs{loss->traits.takes_labels, net.input_type() == nn::DataType::kToken, net.keeps_positions(),
                  loss->traits.takes_probabilities, edition};
  if (needs.are_labels)
    needs.ignored_label = static_cast<std::int32_t>(loss_options.ignored.value_or(kDefaultIgnoredLabel));
  return needs;
}

std::uint64_t TrainUnit::held_out_samples() const { return data.held_out_count(); }

std::uint64_t TrainUnit::training_samples() const { return data.train.x.count - held_out_samples(); }

Partition TrainUnit::partition() const { return data.partition(seed); }

std::vector<std::uint64_t> TrainUnit::class_counts(std::span<const std::uint32_t> samples) const {
  const Samples& labels = data.train.y.value();
  std::vector<std::uint64_t> counts(data.classes());
  for (const std::uint64_t sample : samples) {
    for (std::uint64_t i = 0; i < labels.shape.size(); ++i) {
      if (const float label = labels.value(sample * labels.shape.size() + i); !ignores(label))
        ++counts.at(static_cast<std::size_t>(label));
    }
  }
  return counts;
}

std::uint64_t TrainUnit::kept_of(std::uint64_t samples) const {
  return drops_last && samples > batch ? samples / batch * batch : samples;
}

std::uint64_t TrainUnit::total_steps() const { return steps ? *steps : epochs * steps_through_samples(); }

std::uint64_t TrainUnit::steps_of_each(std::uint32_t workers) const {
  const std::uint64_t share = kept_of((training_samples() + workers - 1) / workers);
  return steps ? *steps : epochs * ((share + batch - 1) / batch);
}

bool TrainUnit::has_running_statistics() const {
  return std::ranges::any_of(net.layers(), [&](const nn::Layer& layer) {
    return layer.type->traits.mixes_samples && !frozen.contains(layer.name);
  });
}

std::size_t TrainUnit::layers_that_move_targets() const {
  const Shape input = data.train.x.shape;
  const Shape target = shape_of_stored_targets(data);
  const bool lies_over_input = target.pixels() > 1 && target.height == input.height && target.width == input.width;
  if (!lies_over_input) return 0;
  std::size_t count = 0;
  while (count < net.layers().size() && net.layers()[count].type->traits.augments && net.users_of(count) == 1) ++count;
  return count;
}

Shape TrainUnit::target_shape() const {
  const Shape stored = shape_of_stored_targets(data);
  const std::size_t moving = layers_that_move_targets();
  if (moving == 0) return stored;
  const Shape moved = net.layers()[moving - 1].output;
  return {stored.channels, moved.height, moved.width};
}

}  // namespace burro
