#include "workunits/train/loss.h"

#include <cmath>
#include <nlohmann/json.hpp>

#include "support/choices.h"
#include "support/errors.h"
#include "support/text.h"
#include "workunits/fields.h"
#include "workunits/result.h"

namespace burro {
namespace {

// These bounds keep subnormal numbers away.
constexpr float kLeastLossOption = 1e-6F;
constexpr float kMostLossOption = 1e6F;

float zero_or_within(const Json& object, std::string_view key, float most) {
  return float_field(object, key, 0, most).value_or(0) == 0 ? 0 : *float_field(object, key, kLeastLossOption, most);
}

void parse_class_weights(const Json& weights, nn::LossOptions& options) {
  options.is_balanced = weights.is_string() && lower_case(trimmed(weights.get<std::string>())) == "balanced";
  if (options.is_balanced) return;
  if (!weights.is_array()) throw InputError{R"("weights" must be "balanced", or a list with a number for each class)"};
  for (const Json& weight : weights)
    options.weights.push_back(zero_or_within({{"weights", weight}}, "weights", kMostLossOption));
  if (std::count(options.weights.begin(), options.weights.end(), 0) == std::ssize(options.weights))
    throw InputError{R"("weights" needs a number above 0)"};
}

std::optional<float> ignored_label_in(const Json& loss) {
  constexpr float kMost = 0x1p24F - 1;  // fp32 holds every whole number up to here
  const std::optional<float> label = float_field(loss, "ignore", -kMost, kMost);
  if (label && *label != std::round(*label)) throw InputError{R"("ignore" must be a whole number, such as 255)"};
  return label == 0 ? 0 : label;  // and not -0
}

}  // namespace

const nn::Loss* parse_loss(const Json& object) {
  const Json* value = find_field(object, "loss");
  const std::optional<std::string> text =
      value != nullptr && value->is_object() ? text_field(*value, "name") : text_field(object, "loss");
  if (!text) return nn::losses().front();
  const std::string typed = lower_case(trimmed(*text));
  std::string letters = typed;
  std::erase_if(letters, [](char letter) { return letter == '_' || letter == '-' || letter == ' '; });
  std::vector<std::string_view> names;
  for (const nn::Loss* loss : nn::losses()) {
    if (!letters.empty() && letters == loss->traits.alias) return loss;
    names.push_back(loss->traits.name);
  }
  return nn::losses()[choice_among("loss", typed, names)];
}

nn::LossOptions parse_loss_options(const Json& object, const nn::Loss& loss) try {
  const Json* value = find_field(object, "loss");
  if (value == nullptr || !value->is_object()) return {};
  std::vector<std::string_view> keys{"name"};
  std::copy_if(loss.traits.keys.begin(), loss.traits.keys.end(), std::back_inserter(keys),
               [](std::string_view key) { return !key.empty(); });
  require_known_keys(*value, keys);
  nn::LossOptions options{
      .label_smoothing = zero_or_within(*value, "label_smoothing", 1),
      .pos_weight = float_field(*value, "pos_weight", kLeastLossOption, kMostLossOption).value_or(1),
      .delta = float_field(*value, "delta", kLeastLossOption, kMostLossOption).value_or(1),
      .ignored = ignored_label_in(*value)};
  if (const Json* weights = find_field(*value, "weights")) parse_class_weights(*weights, options);
  return options;
} catch (const InputError& error) {
  throw InputError{fmt::format("the loss {}: {}", loss.traits.name, error.what())};
}

Json canonical_form(const nn::Loss& loss, const nn::LossOptions& options) {
  Json object = Json::object();
  if (options.label_smoothing != 0) object["label_smoothing"] = float_json(options.label_smoothing);
  if (options.is_balanced) object["weights"] = "balanced";
  for (const float weight : options.weights) object["weights"].push_back(float_json(weight));
  if (options.pos_weight != 1) object["pos_weight"] = float_json(options.pos_weight);
  if (options.delta != 1) object["delta"] = float_json(options.delta);
  if (options.ignored) object["ignore"] = static_cast<std::int32_t>(*options.ignored);
  if (object.empty()) return loss.traits.name;
  object["name"] = loss.traits.name;
  return object;
}

}  // namespace burro
