#include "workunits/result.h"

#include <array>
#include <charconv>
#include <cmath>
#include <nlohmann/json.hpp>

#include "support/sha256.h"

namespace burro {
namespace {

template <typename Number>
std::string shortest_text(Number number) {
  std::array<char, 32> text{};
  return {text.data(), std::to_chars(text.data(), text.data() + text.size(), number).ptr};
}

// Lays values out as Json::dump() does, whose floats are not always the shortest and may change with its version.
// `line_start` is a newline with the value's indentation, or is empty to write one line without spaces.
void append_json(const Json& value, const std::string& line_start, std::string& text) {
  if (!value.is_structured() || value.empty()) {
    // A double from float_json() has the text of its float. Narrowing it would round 7.038531e-26 twice.
    const bool is_finite_float = value.is_number_float() && std::isfinite(value.get<double>());
    text += is_finite_float ? shortest_text(value.get<double>()) : value.dump();
    return;
  }
  const bool is_indented = !line_start.empty();
  const std::string member_start = is_indented ? line_start + ' ' : "";
  text += value.is_object() ? '{' : '[';
  for (auto member = value.begin(); member != value.end(); ++member) {
    if (member != value.begin()) text += ',';
    text += member_start;
    if (value.is_object()) text += Json(member.key()).dump() + (is_indented ? ": " : ":");
    append_json(*member, member_start, text);
  }
  text += line_start + (value.is_object() ? '}' : ']');
}

}  // namespace

Json float_json(float number) {
  // Storing the double that a parser makes of the shortest text lets a result compare equal once it is read back.
  const std::string text = shortest_text(number);
  double as_read = 0;
  std::from_chars(text.data(), text.data() + text.size(), as_read);
  return as_read;
}

std::string unit_digest(const Json& canonical_unit) {
  std::string text;
  append_json(canonical_unit, "", text);
  return sha256(text);
}

std::set<std::string> keys_that_differ(const Json& one, const Json& other) {
  std::set<std::string> keys;
  for (const Json* object : {&one, &other}) {
    for (const auto& item : object->items()) {
      if (one.value(item.key(), Json{}) != other.value(item.key(), Json{})) keys.insert(item.key());
    }
  }
  return keys;
}

std::string result_text(const Json& canonical_unit, Json answer) {
  answer["format"] = kResultFormat;
  answer["unit"] = canonical_unit;
  std::string text;
  append_json(answer, "\n", text);
  return std::move(text) + "\n";
}

}  // namespace burro
