// TrainUnit::parse(): reads the keys and the data, and then checks and corrects the unit.
#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "support/errors.h"
#include "workunits/fields.h"
#include "workunits/train/checks/corrections.h"
#include "workunits/train/checks/cross_checks.h"
#include "workunits/train/checks/soundness.h"
#include "workunits/train/checks/warnings.h"
#include "workunits/train/limits.h"
#include "workunits/train/optimizer.h"
#include "workunits/train/parse/start.h"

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
  if (arithmetic > nn::kNewestArithmetic)
    throw InputError{R"(this version of Burro only knows "arithmetic": 1, 2 and 3; upgrade to run this unit)"};
  if (arithmetic < 1) throw InputError{R"("arithmetic" must be 1, 2 or 3)"};
  return static_cast<nn::Arithmetic>(static_cast<unsigned>(arithmetic));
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
  unit.keeps_best = choice_field(object, "keep", {"last", "best"}) == 1;
  unit.patience = static_cast<std::uint32_t>(count_field(object, "patience", 1, kMaxEpochs).value_or(0));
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
  if (unit.watches_holdout() && !unit.data.has_holdout())
    throw InputError{R"("keep": "best" and "patience" go by the held-out loss; give "data" a "holdout", such as 0.2)"};
  if (unit.loss_options.is_balanced && unit.data.train.x.corpus)
    throw InputError{R"(balanced "weights" cannot go with "tokens"; give a list of weights)"};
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

}  // namespace burro
