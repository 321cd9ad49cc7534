#include "workunits/fields.h"

#include <fmt/ranges.h>

#include <charconv>
#include <nlohmann/json.hpp>

#include "support/choices.h"
#include "support/errors.h"
#include "support/text.h"
#include "workunits/exact_json.h"
#include "workunits/whole_number.h"

namespace burro {
namespace {

float parse_float(std::string_view typed) {
  const std::string text = trimmed(typed);
  float number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error == std::errc::result_out_of_range) throw InputError{excerpt(text) + " is too large or too small"};
  if (error != std::errc{} || end != text.data() + text.size()) throw InputError{excerpt(text) + " is not a number"};
  return number;
}

}  // namespace

const Json* find_field(const Json& object, std::string_view key) {
  const auto found = object.find(std::string{key});
  return found == object.end() || found->is_null() ? nullptr : &*found;
}

void require_known_keys(const Json& object, const std::vector<std::string_view>& keys) {
  for (const auto& item : object.items()) choice_among("key", item.key(), keys);
}

std::optional<BigInt> whole_number_field(const Json& object, std::string_view key, std::string_view limit) try {
  const Json* value = find_field(object, key);
  if (value == nullptr) return std::nullopt;
  if (const auto text = number_text(*value)) return parse_whole_json_number(*text);
  if (value->is_string()) return parse_whole_number(value->get<std::string>());
  throw InputError{fmt::format("expected a whole number, but found a JSON {}", value->type_name())};
} catch (const HugeNumberError&) {
  throw InputError{fmt::format("\"{}\" is far past the limit of {}", key, limit)};
} catch (const InputError& error) {
  throw InputError{fmt::format("\"{}\": {}", key, error.what())};
}

std::optional<std::uint64_t> count_field(const Json& object, std::string_view key, std::uint64_t least,
                                         std::uint64_t most) {
  const std::optional<BigInt> number = whole_number_field(object, key, std::to_string(most));
  if (!number) return std::nullopt;
  if (*number < least || *number > most)
    throw InputError{fmt::format("\"{}\" must be from {} to {}", key, least, most)};
  return static_cast<std::uint64_t>(*number);
}

std::optional<std::size_t> choice_field(const Json& object, std::string_view key,
                                        const std::vector<std::string_view>& choices) {
  const Json* value = find_field(object, key);
  if (value == nullptr) return std::nullopt;
  if (!value->is_string()) throw InputError{fmt::format("\"{}\" must be one of {}", key, fmt::join(choices, ", "))};
  return choice_among(key, lower_case(trimmed(value->get<std::string>())), choices);
}

std::optional<float> float_field(const Json& object, std::string_view key, float least, float most) try {
  const Json* value = find_field(object, key);
  if (value == nullptr) return std::nullopt;
  const std::optional<std::string> text = value->is_string() ? value->get<std::string>() : number_text(*value);
  if (!text) throw InputError{fmt::format("expected a number, but found a JSON {}", value->type_name())};
  const std::size_t slash = text->find('/');
  float number = parse_float(text->substr(0, slash));
  if (slash != std::string::npos) number /= parse_float(text->substr(slash + 1));
  if (!(number >= least && number <= most)) {
    throw InputError{fmt::format("{} is not between {} and {}", excerpt(*text), least, most)};
  }
  return number == 0 ? 0 : number;  // never -0
} catch (const InputError& error) {
  throw InputError{fmt::format("\"{}\": {}", key, error.what())};
}

std::optional<bool> flag_field(const Json& object, std::string_view key) {
  const Json* value = find_field(object, key);
  if (value == nullptr) return std::nullopt;
  return value->is_boolean() ? value->get<bool>() : choice_field(object, key, {"false", "true"}) == 1;
}

std::optional<std::string> text_field(const Json& object, std::string_view key) {
  const Json* value = find_field(object, key);
  if (value == nullptr) return std::nullopt;
  if (!value->is_string()) throw InputError{fmt::format("\"{}\" must be text in quotes", key)};
  return value->get<std::string>();
}

}  // namespace burro
