#include "workunits/train/train_unit.h"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "nn/graph/layer_type.h"
#include "support/errors.h"
#include "workunits/train/optimizer.h"

namespace burro {
namespace {

Shape shape_of_stored_targets(const DataSet& data) { return data.train.y ? data.train.y->shape : data.train.x.shape; }

bool starts_fresh(const TrainUnit& unit, const auto& layers) {
  const auto first = std::ranges::find_if(layers, nn::has_tensors);
  return unit.initialization != nn::Initialization::kFile || first == layers.end() || unit.fresh.contains(first->name);
}

Json canonical_start(const TrainUnit& unit) {
  if (unit.initialization != nn::Initialization::kFile)
    return initialization_names().at(static_cast<std::size_t>(unit.initialization));
  Json object = Json::object();
  if (!unit.fresh.empty()) object["fresh"] = unit.fresh;
  const auto& [inputs, targets, weights] = unit.start_statistics;
  if (!inputs.means.empty() || !targets.means.empty()) {
    object["statistics"] =
        safetensors_digest({.tensors = {{"input_means", {{inputs.means.size()}, inputs.means}},
                                        {"input_factors", {{inputs.factors.size()}, inputs.factors}},
                                        {"target_means", {{targets.means.size()}, targets.means}},
                                        {"target_factors", {{targets.factors.size()}, targets.factors}}}});
  }
  if (object.empty()) return safetensors_digest(unit.start);
  object["from"] = safetensors_digest(unit.start);
  return object;
}

}  // namespace

bool begins_fresh(const TrainUnit& unit) { return starts_fresh(unit, unit.net.layers()); }

bool ends_fresh(const TrainUnit& unit) {
  return starts_fresh(unit, std::vector(unit.net.layers().rbegin(), unit.net.layers().rend()));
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

std::uint64_t TrainUnit::training_samples() const { return data.training_count(); }

Partition TrainUnit::partition() const {
  Partition partition = data.partition(seed);
  for (std::uint32_t i = 0; data.given_holdout && i < held_out_samples(); ++i) partition.held_out.push_back(i);
  return partition;
}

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
