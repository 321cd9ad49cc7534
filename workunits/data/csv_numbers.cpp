#include "workunits/data/csv_numbers.h"

#include <algorithm>
#include <array>
#include <charconv>

#include "support/text.h"

namespace burro {
namespace {

std::optional<double> read_plain(std::string_view text) {
  double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc{} || end != text.data() + text.size()) return std::nullopt;
  return number;
}

bool take(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

std::string_view take_digits(std::string_view& text) {
  const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789"));
  text.remove_prefix(digits.size());
  return digits;
}

bool take_group_mark(std::string_view& text, char decimal_mark) {
  const std::array<std::string_view, 6> marks{decimal_mark == '.' ? "," : ".", " ", "'", "\u00a0", "\u202f", "\u2019"};
  return std::any_of(marks.begin(), marks.end(), [&](std::string_view mark) { return take(text, mark); });
}

std::optional<double> read_spelled(std::string_view text, char mark) {
  std::string plain = take(text, "-") || take(text, "\u2212") ? "-" : "";
  if (plain.empty()) take(text, "+");
  const std::string_view first = take_digits(text);
  plain += first;
  const bool may_have_groups = !first.empty() && first.size() <= 3 && first[0] != '0';
  bool has_groups = false;
  while (may_have_groups && take_group_mark(text, mark)) {
    const std::string_view group = take_digits(text);
    if (group.size() != 3) return std::nullopt;
    plain += group;
    has_groups = true;
  }
  if (take(text, {&mark, 1})) {
    const std::string_view fraction = take_digits(text);
    if (fraction.empty() && mark == ',') return std::nullopt;  // "1," is a cell and its separator
    plain.append(".").append(fraction);
  }
  if (!text.empty() && (has_groups || (text[0] != 'e' && text[0] != 'E'))) return std::nullopt;
  return read_plain(plain.append(text));
}

}  // namespace

std::optional<double> read_number(std::string_view cell, char mark) {
  if (mark == '.' || cell.find('.') == std::string_view::npos) {
    if (const auto number = read_plain(cell)) return number;
  }
  if (const auto number = read_spelled(cell, mark)) return number;
  const std::string word = lower_case(cell);
  if (word == "true" || word == "false") return word == "true" ? 1 : 0;
  return std::nullopt;
}

bool is_missing(std::string_view cell) {
  constexpr std::array<std::string_view, 6> kMarks{"", "na", "n/a", "nan", "null", "?"};
  return cell.size() <= 4 && std::find(kMarks.begin(), kMarks.end(), lower_case(cell)) != kMarks.end();
}

}  // namespace burro
