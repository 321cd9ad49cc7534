#include "workunits/train/checks/corrections.h"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "nn/graph/layer_type.h"
#include "workunits/data/samples/value_checks.h"
#include "workunits/fields.h"

namespace burro {
namespace {

std::optional<std::size_t> norm_of_single_values(const TrainUnit& unit) {
  for (std::size_t i = 0; const nn::Layer& layer : unit.net.layers()) {
    if (layer.type->traits.mixes_samples && layer.input.pixels() == 1 && !unit.frozen.contains(layer.name)) return i;
    ++i;
  }
  return std::nullopt;
}

// Of all channels of some samples.
struct ValueSizes {
  static constexpr double kMostMagnitude = 1000;
  static constexpr double kLeastWidth = 1e-3;

  double magnitude = 0;
  ValueRange widths;  // of the channels that vary

  explicit ValueSizes(const Samples& samples) {
    for (const ValueRange& range : channel_ranges(samples)) {
      if (range.width() > 0) widths.add(range.width());
      magnitude = std::max(magnitude, range.magnitude());
    }
  }

  [[nodiscard]] bool are_far_from_one() const {
    return magnitude > kMostMagnitude || (!widths.is_empty() && widths.most < kLeastWidth);
  }
  [[nodiscard]] std::string text() const {
    return magnitude > 1 ? fmt::format("reach {:.3g}", magnitude) : fmt::format("vary by only {:.3g}", widths.most);
  }
};

// A model's weights are used to its own inputs, and a batch norm standardises by itself.
bool needs_inputs_near_one(const TrainUnit& unit) {
  if (unit.data_needs().takes_tokens || !begins_fresh(unit)) return false;
  const auto first = std::ranges::find_if(unit.net.layers(), nn::has_tensors);
  return first != unit.net.layers().end() && !first->type->traits.mixes_samples;
}

void correct_size_of_inputs(const Json& typed, TrainUnit& unit) {
  if (unit.data.standardize || data_says(typed, "standardize") || !needs_inputs_near_one(unit)) return;
  const ValueSizes sizes{unit.data.train.x};
  if (!sizes.are_far_from_one()) return;
  unit.data.standardize = true;
  unit.notes.push_back(
      fmt::format(R"(The inputs {}, so they are standardised; "standardize": false leaves them)", sizes.text()));
}

// No key standardises an image of targets, or targets that are the inputs.
void require_scaled_targets(const Json& typed, const TrainUnit& unit) {
  constexpr double kMostForSsim = 8;
  const std::optional<Samples>& y = unit.data.train.y;
  const char* key = y ? "y_scale" : "scale";
  if (data_says(typed, key)) return;
  const ValueSizes sizes{y ? *y : unit.data.train.x};
  const bool compares_images = unit.loss->traits.compares_images;
  if (!sizes.are_far_from_one() && !(compares_images && sizes.magnitude > kMostForSsim)) return;
  throw UnsoundUnitError{fmt::format(
      R"(the targets {}, and {}; give "data" a "{}" such as {:.1g}, or 1 to leave them)", sizes.text(),
      compares_images ? "MS-SSIM's constants suit 0 to 1" : "a net's outputs are near 1", key, 1 / sizes.magnitude)};
}

// A loss is led by the target of the widest range. A long row of an array is one signal, whose values are alike.
void correct_size_of_targets(const Json& typed, const Samples& targets, TrainUnit& unit) {
  constexpr double kMostRatio = 10;
  constexpr std::uint64_t kMostQuantities = 64;
  if (unit.data.y_standardize || data_says(typed, "y_standardize")) return;
  const ValueSizes sizes{targets};
  if (sizes.are_far_from_one()) {
    if (unit.loss_options.delta != 1) {
      throw UnsoundUnitError{fmt::format(
          R"(the targets {}; say "y_standardize": true and give "delta" in deviations, or false to leave both)",
          sizes.text())};
    }
    unit.data.y_standardize = true;
    unit.notes.push_back(fmt::format(
        R"(The targets {}, so the loss is of standardised ones; "y_standardize": false leaves them)", sizes.text()));
  } else if (sizes.widths.most > kMostRatio * sizes.widths.least &&
             (unit.data.columns || targets.shape.size() <= kMostQuantities)) {
    throw UnsoundUnitError{fmt::format(
        R"(the targets' ranges are from {:.3g} to {:.3g} wide, so the loss would neglect the narrow ones; say "y_standardize": true to let them count alike, or false)",
        sizes.widths.least, sizes.widths.most)};
  }
}

}  // namespace

bool data_says(const Json& typed, std::string key) {
  const Json& data = typed.at("data");
  if (find_field(data, key) != nullptr) return true;
  std::ranges::replace(key, 'z', 's');
  return find_field(data, key) != nullptr;
}

void correct_last_activation(TrainUnit& unit) {
  constexpr std::string_view kSigmoid = "-sigmoid";
  if (!unit.loss->traits.takes_probabilities) return;
  if (const std::string netdef = nn::canonical_netdef(unit.net); netdef.ends_with(kSigmoid)) {
    unit.net = nn::parse_netdef(netdef.substr(0, netdef.size() - kSigmoid.size()));
    unit.notes.emplace_back("The loss applies the net's last sigmoid, so the model gives logits");
  }
  // Pools, moves and dropout keep the bounds of what they are given.
  for (std::size_t i = unit.net.layers().size(); i-- > 0;) {
    const nn::Layer& layer = unit.net.layers()[i];
    const std::string_view word = layer.type->traits.word;
    if (word == "sigmoid" || word == "relu" || word == "tanh") {
      throw UnsoundUnitError{fmt::format(
          R"({}, bounds the logits that the loss takes, so no probability could come near 0; take it out of "net")",
          unit.net.label(i))};
    }
    if (layer.type->traits.is_join || layer.type->traits.is_activation || layer.is_tied || nn::has_tensors(layer))
      return;
  }
}

void correct_last_batch(const Json& typed, std::uint32_t workers, TrainUnit& unit) {
  const std::optional<std::size_t> norm = norm_of_single_values(unit);
  if (!norm) return;
  const std::string layer = unit.net.label(*norm);
  const std::uint64_t samples = unit.training_samples();
  const std::uint64_t parts = std::max(workers, 1U);
  if (unit.batch == 1 || samples / parts == 1) {
    throw UnsoundUnitError{fmt::format(R"({}, finds no variance in batches of one sample; {}, or use ln)", layer,
                                       unit.batch == 1 ? R"(raise "batch")" : "give it more samples")};
  }
  const auto ends_with_one = [&](std::uint64_t share) {
    return share % unit.batch == 1 && (!unit.steps || *unit.steps > share / unit.batch);
  };
  if (unit.drops_last ||
      std::ranges::none_of(std::array{samples, samples / parts, (samples + parts - 1) / parts}, ends_with_one))
    return;
  if (find_field(typed, "drop_last") != nullptr) {
    throw UnsoundUnitError{fmt::format(
        R"({}, finds no variance in each epoch's last batch of one sample; say "drop_last": true, or change "batch")",
        layer)};
  }
  unit.drops_last = true;
  unit.notes.push_back(fmt::format("Each epoch's last batch is dropped, as {}, cannot learn from one sample", layer));
}

void correct_sizes_of_values(const Json& typed, TrainUnit& unit) {
  correct_size_of_inputs(typed, unit);
  if (unit.data_needs().may_have_words() || !ends_fresh(unit)) return;
  const std::optional<Samples>& y = unit.data.train.y;
  if (y && y->shape.pixels() == 1) {
    correct_size_of_targets(typed, *y, unit);
  } else if (y || !unit.data_needs().takes_tokens) {
    require_scaled_targets(typed, unit);
  }
}

}  // namespace burro
