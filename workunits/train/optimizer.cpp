#include "workunits/train/optimizer.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "support/errors.h"
#include "workunits/fields.h"
#include "workunits/result.h"
#include "workunits/train/limits.h"

namespace burro {
namespace {

using Rule = Optimizer::Rule;
using Curve = Schedule::Curve;

struct Range {
  bool has_zero;
  float least;
  float most;
  std::string_view text;
};

constexpr Range kSize{true, kLeastSetting, kLargestSetting, "0, or from 1e-12 to 1e30"};
constexpr Range kFactor{true, kLeastSetting, 1, "0, or from 1e-12 to 1"};
constexpr Range kMomentum{true, 1e-6F, 1, "0, or from 1e-6 to 1"};
constexpr Range kDecay{true, 1e-6F, kLargestBelowOne, "0, or from 1e-6 to below 1"};
constexpr Range kEpsilon{false, 1e-18F, 1, "from 1e-18 to 1"};

struct Setting {
  std::string_view key;
  float Optimizer::*field;
  float preset;
  Range range;
};

std::vector<std::string_view> rule_names() { return {"sgd", "adam", "adamw", "rmsprop", "adagrad", "adadelta"}; }
std::vector<std::string_view> curve_names() { return {"constant", "step", "cosine"}; }

// With PyTorch's defaults.
std::vector<Setting> settings_of(Rule rule) {
  const auto rate = [](float preset) { return Setting{"rate", &Optimizer::rate, preset, kSize}; };
  const auto epsilon = [](float preset) { return Setting{"epsilon", &Optimizer::epsilon, preset, kEpsilon}; };
  const Setting weight_decay{"weight_decay", &Optimizer::weight_decay, rule == Rule::kAdamW ? 0.01F : 0, kSize};
  switch (rule) {
    case Rule::kSgd:
      return {rate(0.001F), {"momentum", &Optimizer::momentum, 0, kMomentum}, weight_decay};
    case Rule::kAdam:
    case Rule::kAdamW:
      return {rate(0.001F),
              {"beta1", &Optimizer::momentum, 0.9F, kDecay},
              {"beta2", &Optimizer::square_decay, 0.999F, kDecay},
              epsilon(1e-8F),
              weight_decay};
    case Rule::kRmsProp:
      return {rate(0.01F),
              {"alpha", &Optimizer::square_decay, 0.99F, kDecay},
              epsilon(1e-8F),
              {"momentum", &Optimizer::momentum, 0, kDecay},
              weight_decay};
    case Rule::kAdagrad:
      return {rate(0.01F), epsilon(1e-10F), weight_decay};
    case Rule::kAdadelta:
      return {rate(1), {"rho", &Optimizer::square_decay, 0.9F, kDecay}, epsilon(1e-6F), weight_decay};
  }
  return {};
}

std::optional<float> ranged_field(const Json& object, std::string_view key, const Range& range) {
  constexpr float kAny = std::numeric_limits<float>::infinity();
  const std::optional<float> number = float_field(object, key, -kAny, kAny);
  if (number && !(*number == 0 && range.has_zero) && (*number < range.least || *number > range.most)) {
    throw InputError{fmt::format("\"{}\" must be {}", key, range.text)};
  }
  return number;
}

// A bare name stands for an object with nothing else.
Json object_field(const Json& unit, std::string_view key) {
  const Json* value = find_field(unit, key);
  if (value == nullptr) return Json::object();
  if (value->is_string()) return {{"name", *value}};
  if (!value->is_object()) throw InputError{R"(expected a name, or an object with a "name")"};
  return *value;
}

void respell(Json& object, const char* from, const char* to) {
  if (!object.contains(from)) return;
  if (object.contains(to)) throw InputError{fmt::format(R"("{}" is another name for "{}"; give only one)", from, to)};
  object[to] = object[from];
  object.erase(from);
}

void split_betas(Json& object) {
  if (!object.contains("betas")) return;
  const Json betas = object["betas"];
  if (!betas.is_array() || betas.size() != 2) throw InputError{R"("betas" must be two numbers, as in [0.9, 0.999])"};
  if (object.contains("beta1") || object.contains("beta2")) {
    throw InputError{R"("betas" stands for "beta1" and "beta2"; give only one form)"};
  }
  object.erase("betas");
  object["beta1"] = betas[0];
  object["beta2"] = betas[1];
}

// The key may well be right for another name, so the message says which name lacks it.
void require_keys_of(std::string_view name, const Json& object, const std::vector<std::string_view>& keys) try {
  require_known_keys(object, keys);
} catch (const InputError& error) {
  throw InputError{fmt::format("for {}, {}", name, error.what())};
}

}  // namespace

Optimizer Optimizer::parse(const Json& unit) try {
  Json object = object_field(unit, "optimizer");
  const std::size_t choice = choice_field(object, "name", rule_names()).value_or(0);
  Optimizer optimizer{.rule = static_cast<Rule>(choice)};
  const std::vector<Setting> settings = settings_of(optimizer.rule);
  respell(object, "lr", "rate");
  if (optimizer.rule != Rule::kSgd) respell(object, "eps", "epsilon");
  if (optimizer.rule == Rule::kAdam || optimizer.rule == Rule::kAdamW) split_betas(object);

  std::vector<std::string_view> keys{"name"};
  for (const Setting& setting : settings) keys.push_back(setting.key);
  if (optimizer.rule == Rule::kSgd) keys.emplace_back("nesterov");
  require_keys_of(rule_names().at(choice), object, keys);

  for (const Setting& setting : settings) {
    optimizer.*setting.field = ranged_field(object, setting.key, setting.range).value_or(setting.preset);
  }
  optimizer.nesterov = flag_field(object, "nesterov").value_or(false);
  if (optimizer.nesterov && optimizer.momentum == 0) throw InputError{R"("nesterov" needs a "momentum", such as 0.9)"};
  return optimizer;
} catch (const InputError& error) {
  throw InputError{fmt::format(R"("optimizer": {})", error.what())};
}

Json Optimizer::canonical() const {
  Json object = Json::object();
  if (rule != Rule::kSgd) object["name"] = rule_names().at(static_cast<std::size_t>(rule));
  for (const Setting& setting : settings_of(rule)) {
    if (this->*setting.field != setting.preset) object[std::string{setting.key}] = float_json(this->*setting.field);
  }
  if (nesterov) object["nesterov"] = true;
  return object;
}

Schedule Schedule::parse(const Json& unit) try {
  const Json object = object_field(unit, "schedule");
  const std::size_t choice = choice_field(object, "name", curve_names()).value_or(0);
  Schedule schedule{.curve = static_cast<Curve>(choice)};

  std::vector<std::string_view> keys{"name", "warmup"};
  if (schedule.curve == Curve::kStep) keys.insert(keys.end(), {"every", "factor"});
  if (schedule.curve == Curve::kCosine) keys.emplace_back("final_rate");
  require_keys_of(curve_names().at(choice), object, keys);

  schedule.warmup = static_cast<std::uint32_t>(count_field(object, "warmup", 0, kMaxSteps).value_or(schedule.warmup));
  schedule.every = static_cast<std::uint32_t>(count_field(object, "every", 1, kMaxEpochs).value_or(schedule.every));
  schedule.factor = ranged_field(object, "factor", kFactor).value_or(schedule.factor);
  schedule.final_rate = ranged_field(object, "final_rate", kSize).value_or(schedule.final_rate);
  return schedule;
} catch (const InputError& error) {
  throw InputError{fmt::format(R"("schedule": {})", error.what())};
}

Json Schedule::canonical() const {
  const Schedule preset;
  Json object = Json::object();
  if (curve != preset.curve) object["name"] = curve_names().at(static_cast<std::size_t>(curve));
  if (warmup != preset.warmup) object["warmup"] = warmup;
  if (every != preset.every) object["every"] = every;
  if (factor != preset.factor) object["factor"] = float_json(factor);
  if (final_rate != preset.final_rate) object["final_rate"] = float_json(final_rate);
  return object;
}

}  // namespace burro
