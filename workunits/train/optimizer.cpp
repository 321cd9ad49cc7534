#include "workunits/train/optimizer.h"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "support/errors.h"
#include "workunits/fields.h"
#include "workunits/result.h"
#include "workunits/train/limits.h"

namespace burro {
namespace {

using Curve = nn::RateSchedule::Curve;

std::vector<std::string_view> curve_names() { return {"constant", "step", "cosine"}; }

std::optional<float> ranged_field(const Json& object, std::string_view key, const nn::SettingRange& range) {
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

nn::Optimizer parse_optimizer(const Json& unit) try {
  Json object = object_field(unit, "optimizer");
  std::vector<std::string_view> names;
  for (const nn::OptimizerType& known : nn::optimizer_types()) names.push_back(known.name);
  const nn::OptimizerType& type = nn::optimizer_types()[choice_field(object, "name", names).value_or(0)];
  std::vector<std::string_view> keys{"name"};
  for (const nn::OptimizerSetting& setting : type.settings) keys.push_back(setting.key);
  if (type.takes_nesterov) keys.emplace_back("nesterov");
  const auto has_key = [&](std::string_view key) { return std::find(keys.begin(), keys.end(), key) != keys.end(); };
  respell(object, "lr", "rate");
  if (has_key("epsilon")) respell(object, "eps", "epsilon");
  if (has_key("beta1")) split_betas(object);
  require_keys_of(type.name, object, keys);

  nn::Optimizer optimizer{.type = &type};
  for (const nn::OptimizerSetting& setting : type.settings) {
    optimizer.*setting.field = ranged_field(object, setting.key, setting.range).value_or(setting.preset);
  }
  optimizer.nesterov = flag_field(object, "nesterov").value_or(false);
  if (optimizer.nesterov && optimizer.momentum == 0) throw InputError{R"("nesterov" needs a "momentum", such as 0.9)"};
  return optimizer;
} catch (const InputError& error) {
  throw InputError{fmt::format(R"("optimizer": {})", error.what())};
}

Json canonical_form(const nn::Optimizer& optimizer) {
  Json object = Json::object();
  if (optimizer.type != nn::Optimizer{}.type) object["name"] = optimizer.type->name;
  for (const nn::OptimizerSetting& setting : optimizer.type->settings) {
    if (optimizer.*setting.field != setting.preset)
      object[std::string{setting.key}] = float_json(optimizer.*setting.field);
  }
  if (optimizer.nesterov) object["nesterov"] = true;
  return object;
}

nn::RateSchedule parse_schedule(const Json& unit) try {
  constexpr nn::SettingRange kFactor{true, kLeastSetting, 1, "0, or from 1e-12 to 1"};
  const Json object = object_field(unit, "schedule");
  const std::size_t choice = choice_field(object, "name", curve_names()).value_or(0);
  nn::RateSchedule schedule{.curve = static_cast<Curve>(choice)};

  std::vector<std::string_view> keys{"name", "warmup"};
  if (schedule.curve == Curve::kStep) keys.insert(keys.end(), {"every", "factor"});
  if (schedule.curve == Curve::kCosine) keys.emplace_back("final_rate");
  require_keys_of(curve_names().at(choice), object, keys);

  schedule.warmup = static_cast<std::uint32_t>(count_field(object, "warmup", 0, kMaxSteps).value_or(schedule.warmup));
  schedule.every = static_cast<std::uint32_t>(count_field(object, "every", 1, kMaxEpochs).value_or(schedule.every));
  schedule.factor = ranged_field(object, "factor", kFactor).value_or(schedule.factor);
  schedule.final_rate = ranged_field(object, "final_rate", nn::kSizeRange).value_or(schedule.final_rate);
  return schedule;
} catch (const InputError& error) {
  throw InputError{fmt::format(R"("schedule": {})", error.what())};
}

Json canonical_form(const nn::RateSchedule& schedule) {
  const auto [curve, warmup, every, factor, final_rate] = schedule;
  const nn::RateSchedule preset;
  Json object = Json::object();
  if (curve != preset.curve) object["name"] = curve_names().at(static_cast<std::size_t>(curve));
  if (warmup != preset.warmup) object["warmup"] = warmup;
  if (every != preset.every) object["every"] = every;
  if (factor != preset.factor) object["factor"] = float_json(factor);
  if (final_rate != preset.final_rate) object["final_rate"] = float_json(final_rate);
  return object;
}

}  // namespace burro
