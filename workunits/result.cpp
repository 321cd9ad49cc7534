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
class Writer {
 public:
  explicit Writer(bool indented) : indented_{indented} {}

  std::string text_of(const Json& value) && {
    write(value, 0);
    return std::move(text_);
  }

 private:
  void write(const Json& value, std::size_t depth) {
    if (value.is_structured() && !value.empty()) {
      write_members(value, depth);
    } else if (value.is_number_float() && std::isfinite(value.get<double>())) {
      // A double from float_json() has the text of its float. Narrowing it would round 7.038531e-26 twice.
      text_ += shortest_text(value.get<double>());
    } else {
      text_ += value.dump();
    }
  }

  void write_members(const Json& value, std::size_t depth) {
    text_ += value.is_object() ? '{' : '[';
    for (auto member = value.begin(); member != value.end(); ++member) {
      if (member != value.begin()) text_ += ',';
      start_line(depth + 1);
      if (value.is_object()) text_ += Json(member.key()).dump() + (indented_ ? ": " : ":");
      write(*member, depth + 1);
    }
    start_line(depth);
    text_ += value.is_object() ? '}' : ']';
  }

  void start_line(std::size_t depth) {
    if (indented_) text_.append("\n").append(depth, ' ');
  }

  bool indented_;
  std::string text_;
};

}  // namespace

Json float_json(float number) {
  // The double that a reader of that text gets, so that a result compares equal after it is read back.
  const std::string text = shortest_text(number);
  double as_read = 0;
  std::from_chars(text.data(), text.data() + text.size(), as_read);
  return as_read;
}

std::string unit_digest(const Json& canonical_unit) {
  return sha256(Writer{/*indented=*/false}.text_of(canonical_unit));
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
  return Writer{/*indented=*/true}.text_of(answer) + "\n";
}

}  // namespace burro
