#include "workunits/data/cells/numbers.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>

#include "support/text.h"
#include "workunits/scanner.h"

namespace burro {
namespace {

// Only with all 13 digits and an exponent, as in -0x1.8000000000000p+1, so that no name or code reads as one.
std::optional<double> read_hexadecimal(std::string_view text) {
  const bool is_negative = take(text, "-");
  if (!take(text, "0x") || text.size() < 18 || text[1] != '.' || text[15] != 'p') return std::nullopt;
  const std::optional<double> number = parsed_as<double>(text, std::chars_format::hex);
  return number && is_negative ? -*number : number;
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
  return parsed_as<double>(plain.append(text));
}

// A longer sign stands before one that it ends with.
constexpr std::array<std::string_view, 32> kUnits{
    "%",      "US$",    "R$",     "A$",     "C$",     "HK$",    "NZ$",    "$",      "\u20ac",  "\u00a3",  "\u00a5",
    "\uffe5", "\u20b9", "\u20a9", "\u20bd", "\u20ba", "\u20aa", "\u20b1", "\u0e3f", "z\u0142", "K\u010d", "kr",
    "USD ",   "EUR ",   "GBP ",   "CHF ",   "JPY ",   " USD",   " EUR",   " GBP",   " CHF",    " JPY"};

// It may stand before the number, with spaces between, or after it.
std::string_view take_unit(std::string_view& text) {
  for (const std::string_view unit : kUnits) {
    if (unit != "%" && unit != "kr" && take(text, unit)) {
      skip_spaces(text);
      return unit;
    }
    if (!text.ends_with(unit)) continue;
    text.remove_suffix(unit.size());
    for (const std::string_view space : {" ", "\u00a0", "\u202f"}) {
      if (text.ends_with(space)) text.remove_suffix(space.size());
    }
    return unit;
  }
  return {};
}

// Accountants put a loss in brackets, or its sign behind it.
bool take_minus(std::string_view& text) {
  if (text.size() > 1 && text.ends_with('-') && std::isdigit(static_cast<unsigned char>(text[text.size() - 2])) != 0) {
    text.remove_suffix(1);
    return true;
  }
  if (text.size() < 2 || !text.starts_with('(') || !text.ends_with(')')) return take(text, "-") || take(text, "\u2212");
  text = text.substr(1, text.size() - 2);
  return true;
}

}  // namespace

std::optional<Amount> read_amount(std::string_view cell) {
  const bool is_a_loss = cell.starts_with('(') || cell.ends_with('-');
  Amount amount{.is_negative = take_minus(cell)};
  if (!amount.is_negative) take(cell, "+");
  const bool leads_with_unit = cell.starts_with('$') || cell.starts_with("\u00a3") || cell.starts_with("\u00a5");
  amount.unit = trimmed(take_unit(cell));
  if (amount.unit.empty() && !is_a_loss) return std::nullopt;
  amount.number = cell == "-" && !amount.unit.empty() && amount.unit != "%" ? "0" : "";  // as accountants write it
  if (!amount.number.empty()) return amount;
  amount.is_negative = amount.is_negative || take_minus(cell);
  if (cell.find_first_of("0123456789.") != 0 || !is_number(cell)) return std::nullopt;
  amount.number = cell;
  // Those who write $1,250 mean thousands.
  if (leads_with_unit && read_number(cell, '.')) std::erase(amount.number, ',');
  return amount;
}

std::optional<double> read_number(std::string_view cell, char mark) {
  if (mark == '.' || cell.find('.') == std::string_view::npos) {
    if (const auto number = parsed_as<double>(cell)) return number;
  }
  if (const auto number = mark == '.' ? read_hexadecimal(cell) : std::nullopt) return number;
  if (const auto number = read_spelled(cell, mark)) return number;
  const std::string word = lower_case(cell);
  if (word == "true" || word == "false") return word == "true" ? 1 : 0;
  return std::nullopt;
}

std::string look_alike_key(std::string_view word) {
  const std::optional<double> number = read_number(word, '.');
  return number ? fmt::format("{}", *number) : folded(word);
}

bool is_missing(std::string_view cell) {
  constexpr std::array<std::string_view, 6> kMarks{"", "na", "n/a", "nan", "null", "?"};
  return cell.size() <= 4 && std::find(kMarks.begin(), kMarks.end(), lower_case(cell)) != kMarks.end();
}

bool is_missing_value(std::string_view cell) {
  constexpr std::array<std::string_view, 10> kMarks{"#N/A", "#NA", "#NV",  "#N/D", "#N/A N/A",
                                                    "<NA>", "NaT", "None", "\\N",  "-nan"};
  return is_missing(cell) || std::find(kMarks.begin(), kMarks.end(), cell) != kMarks.end();
}

}  // namespace burro
