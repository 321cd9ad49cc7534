#include "workunits/train/train_unit.h"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <numeric>

#include "nn/integer_layers.h"
#include "support/errors.h"
#include "workunits/fields.h"
#include "workunits/train/cross_checks.h"
#include "workunits/train/limits.h"
#include "workunits/train/optimizer.h"
#include "workunits/train/start.h"
#include "workunits/train/traps.h"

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
    throw InputError{
        fmt::format(R"({} steps take {} epochs, and the limit is {}; lower "steps")", steps, epochs, kMaxEpochs)};
  }
  return static_cast<std::uint32_t>(epochs);
}

void parse_early_stopping(const Json& object, TrainUnit& unit) {
  unit.keeps_best = choice_field(object, "keep", {"last", "best"}) == 1;
  unit.patience = static_cast<std::uint32_t>(count_field(object, "patience", 1, kMaxEpochs).value_or(0));
}

Shape shape_of_stored_targets(const DataSet& data) { return data.train.y ? data.train.y->shape : data.train.x.shape; }

}  // namespace

TrainUnit TrainUnit::parse(const Json& object, const Locate& locate, const DataLoader& load) {
  TrainUnit unit{.arithmetic = parse_arithmetic(object)};  // This comes first, as a newer unit may have newer keys.
  require_known_keys(
      object, {"kind", "data", "net", "loss", "optimizer", "schedule", "init", "freeze", "batch", "epochs", "steps",
               "seed", "shuffle", "drop_last", "keep", "patience", "arithmetic", "leg"});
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
  const Json* data = find_field(object, "data");
  if (data == nullptr) throw InputError{R"("data" is missing; it names the files, as in {"x": "x.npy", "y": "y.npy"})"};
  Start start = within("init", [&] { return Start::parse(object, unit.net, locate); });

  unit.data = load(*data, unit.data_needs(), locate);
  if (unit.data.holdout.seed == unit.seed) unit.data.holdout.seed.reset();
  if (unit.watches_holdout() && !unit.data.holdout.exists())
    throw InputError{R"("keep": "best" and "patience" go by the held-out loss; give "data" a "holdout", such as 0.2)"};
  within("net", [&] {
    unit.net.infer_types(unit.data.train.x.shape);
    check_images_are_not_flat(unit.net, unit.data.train.x.shape);
    check_tokens(unit.net, unit.data.highest_token);
  });
  if (unit.data.context != 0) warn_if_net_looks_ahead(unit.net);
  if (unit.arithmetic == nn::Arithmetic::kInt8 &&
      std::ranges::count(nn::integer_layers(unit.net, unit.arithmetic), true) == 0)
    unit.warnings.emplace_back(R"("arithmetic": 2 changes nothing in this net, whose products all stay in fp32)");
  check_output_suits_loss(unit);
  check_batch_size(unit);
  unit.epochs = checked_epochs(unit);
  within("init", [&] { std::move(start).apply_to(unit); });
  if (const Json* leg = find_field(object, "leg")) within("leg", [&] { unit.set_leg(Leg::parse(*leg, locate)); });
  for (std::string& warning : traps_in(unit)) unit.warnings.push_back(std::move(warning));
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
  if (part.scored > held_out_samples())
    throw InputError{fmt::format(R"("score" is more than the {} held-out samples)", held_out_samples())};
  leg = std::move(part);
}

DataNeeds TrainUnit::data_needs() const {
  return {loss->traits.takes_labels, net.input_type() == nn::DataType::kToken, net.keeps_positions(),
          loss->traits.takes_probabilities};
}

std::uint64_t TrainUnit::held_out_samples() const { return data.holdout.count_of(data.train.x.count); }

std::uint64_t TrainUnit::training_samples() const { return data.train.x.count - held_out_samples(); }

// Neighbouring samples of a text are alike, so its holdout is its end.
Partition TrainUnit::partition() const {
  if (data.context != 0) {
    Partition ends{std::vector<std::uint32_t>(training_samples()), std::vector<std::uint32_t>(held_out_samples())};
    std::iota(ends.training.begin(), ends.training.end(), 0);
    std::iota(ends.held_out.begin(), ends.held_out.end(), ends.training.size());
    return ends;
  }
  std::vector<float> labels;
  for (std::uint64_t i = 0; data.holdout.stratifies && i < data.train.x.count; ++i)
    labels.push_back(data.train.y.value().value(i));
  return data.holdout.draw(data.train.x.count, labels, seed);
}

std::vector<std::uint64_t> TrainUnit::class_counts(std::span<const std::uint32_t> samples) const {
  const Samples& labels = data.train.y.value();
  std::vector<std::uint64_t> counts(data.classes());
  for (const std::uint64_t sample : samples) {
    for (std::uint64_t i = 0; i < labels.shape.size(); ++i)
      ++counts.at(static_cast<std::size_t>(labels.value(sample * labels.shape.size() + i)));
  }
  return counts;
}

std::uint64_t TrainUnit::kept_of(std::uint64_t samples) const {
  return drops_last && samples > batch ? samples / batch * batch : samples;
}

std::uint64_t TrainUnit::steps_per_epoch() const { return (samples_per_epoch() + batch - 1) / batch; }

std::uint64_t TrainUnit::total_steps() const { return steps ? *steps : epochs * steps_per_epoch(); }

std::uint64_t TrainUnit::steps_of_each(std::uint32_t workers) const {
  const std::uint64_t share = kept_of((training_samples() + workers - 1) / workers);
  return steps ? *steps : epochs * ((share + batch - 1) / batch);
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
