// Reads the parts of a short text, such as a number, a date or a name. Those that take a part take it off the front.
#pragma once

#include <fmt/core.h>

#include <charconv>
#include <optional>
#include <string>
#include <string_view>

namespace burro {

inline bool take(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

inline std::string_view take_first(std::string_view& text, std::size_t most) {
  const std::string_view run = text.substr(0, most);
  text.remove_prefix(run.size());
  return run;
}

inline std::string_view take_any_of(std::string_view& text, std::string_view characters) {
  return take_first(text, text.find_first_not_of(characters));
}

inline std::string_view take_digits(std::string_view& text) { return take_any_of(text, "0123456789"); }

inline void skip_spaces(std::string_view& text) {
  while (take(text, " ") || take(text, "\u00a0") || take(text, "\u202f")) continue;
}

// Nothing unless all of the text is a number that fits. `format` is what std::from_chars() takes, such as a base.
template <typename Number, typename... Format>
std::optional<Number> parsed_as(std::string_view text, Format... format) {
  Number number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number, format...);
  if (error != std::errc{} || end != text.data() + text.size()) return std::nullopt;
  return number;
}

// Pads each run of digits with zeros, so that "fc2" sorts before "fc10".
inline std::string with_digits_padded(std::string_view name, std::size_t width) {
  std::string padded;
  while (!name.empty()) {
    padded += take_first(name, name.find_first_of("0123456789"));
    if (!name.empty()) padded += fmt::format("{:0>{}}", take_digits(name), width);
  }
  return padded;
}

}  // namespace burro
