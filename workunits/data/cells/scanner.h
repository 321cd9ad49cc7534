// Takes the parts of a number or a date off the front of a cell.
#pragma once

#include <string_view>

namespace burro {

inline bool take(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

inline std::string_view take_any_of(std::string_view& text, std::string_view characters) {
  const std::string_view run = text.substr(0, text.find_first_not_of(characters));
  text.remove_prefix(run.size());
  return run;
}

inline std::string_view take_digits(std::string_view& text) { return take_any_of(text, "0123456789"); }

inline void skip_spaces(std::string_view& text) {
  while (take(text, " ") || take(text, "\u00a0") || take(text, "\u202f")) continue;
}

}  // namespace burro
