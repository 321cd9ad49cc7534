#include "workunits/data/cells/dates.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <chrono>
#include <string>

#include "support/text.h"
#include "workunits/scanner.h"

namespace burro {
namespace {

constexpr std::string_view kLetters = "abcdefghijklmnopqrstuvwxyz";

// A run of up to four digits, or a month's English name.
struct DateField {
  int number = 0;
  std::size_t digits = 0;
  bool is_name = false;

  [[nodiscard]] bool is_short() const { return digits == 1 || digits == 2; }
};

DateField take_number_field(std::string_view& text) {
  const std::string_view digits = take_digits(text);
  DateField field{.digits = digits.size()};
  if (digits.size() <= 4) std::from_chars(digits.data(), digits.data() + digits.size(), field.number);
  return field;
}

DateField take_date_field(std::string_view& text) {
  constexpr std::array<std::string_view, 12> kMonths{"january",   "february", "march",    "april",
                                                     "may",       "june",     "july",     "august",
                                                     "september", "october",  "november", "december"};
  const std::string_view name = take_any_of(text, kLetters);
  if (name.empty()) return take_number_field(text);
  const auto* month = std::ranges::find_if(kMonths, [&](std::string_view full) { return full.starts_with(name); });
  if (name.size() < 3 || month == kMonths.end()) return {};
  return {.number = static_cast<int>(month - kMonths.begin()) + 1, .is_name = true};
}

// As in POSIX, the years 69 to 99 are of the last century.
std::optional<double> midnight_of(DateField year, DateField month, DateField day) {
  namespace chrono = std::chrono;
  if ((year.digits != 4 && year.digits != 2) || !(month.is_name || month.is_short()) || !day.is_short())
    return std::nullopt;
  const int century = year.number < 69 ? 2000 : 1900;
  const chrono::year_month_day date{chrono::year{year.number + (year.digits == 2 ? century : 0)},
                                    chrono::month{static_cast<unsigned>(month.number)},
                                    chrono::day{static_cast<unsigned>(day.number)}};
  if (!date.ok()) return std::nullopt;
  return 86400.0 * static_cast<double>(chrono::sys_days{date}.time_since_epoch().count());
}

Moment in_any_order(std::optional<double> seconds) { return {seconds, seconds}; }

Moment take_date(std::string_view& text) {
  constexpr std::string_view kMarks = "-/., ";
  const DateField first = take_date_field(text);
  const std::string_view mark = take_any_of(text, kMarks);
  const DateField second = take_date_field(text);
  if (text.empty()) {
    constexpr DateField kFirstDay{.number = 1, .digits = 1};
    if (first.is_name && second.digits == 4) return in_any_order(midnight_of(second, first, kFirstDay));
    const bool is_month =
        first.digits == 4 && first.number >= 1600 && first.number < 2200 && mark == "-" && second.digits == 2;
    return is_month ? in_any_order(midnight_of(first, second, kFirstDay)) : Moment{};
  }
  const std::string_view second_mark = take_any_of(text, kMarks);
  const DateField third = take_number_field(text);
  if (first.is_name) return in_any_order(midnight_of(third, first, second));
  if (!second.is_name && (mark != second_mark || (mark != "-" && mark != "/" && mark != "."))) return {};
  if (first.digits == 4) return in_any_order(midnight_of(first, second, third));
  if (second.is_name) return in_any_order(midnight_of(third, second, first));
  if (third.digits != 4 && mark != "/" && (first.digits != 2 || second.digits != 2 || mark != "."))
    return {};  // 1.2.10 is a version
  if (mark == ".") return in_any_order(midnight_of(third, second, first));
  return {midnight_of(third, second, first), midnight_of(third, first, second)};
}

// Returns the seconds that the zone is ahead of UTC.
std::optional<double> offset_of_zone(std::string_view text) {
  if (text.empty() || text == "z" || text == "utc" || text == "gmt") return 0;
  const int sign = take(text, "-") ? -1 : 1;
  if (sign > 0 && !take(text, "+")) return std::nullopt;
  const DateField hours = take_number_field(text);
  const bool has_colon = hours.digits == 2 && take(text, ":");
  const DateField minutes = has_colon ? take_number_field(text)
                                      : DateField{.number = hours.digits == 4 ? hours.number % 100 : 0, .digits = 2};
  if (!text.empty() || (hours.digits != 2 && hours.digits != 4) || minutes.digits != 2) return std::nullopt;
  return sign * 60 * (60 * (hours.digits == 4 ? hours.number / 100 : hours.number) + minutes.number);
}

std::optional<double> seconds_of_clock(std::string_view text) {
  DateField hours = take_number_field(text);
  if (!hours.is_short() || !take(text, ":")) return std::nullopt;
  const DateField minutes = take_number_field(text);
  const DateField seconds = take(text, ":") ? take_number_field(text) : DateField{.digits = 2};
  double fraction = 0;
  if (take(text, ".") || take(text, ",")) {
    const std::string digits = "0." + std::string{take_digits(text)};
    std::from_chars(digits.data(), digits.data() + digits.size(), fraction);
  }
  skip_spaces(text);
  if (const bool is_late = take(text, "pm"); is_late || take(text, "am")) {
    if (hours.number > 12) return std::nullopt;
    hours.number = hours.number % 12 + (is_late ? 12 : 0);
    skip_spaces(text);
  }
  const std::optional<double> offset = offset_of_zone(text);
  const int whole = 3600 * hours.number + 60 * minutes.number + seconds.number;
  if (!offset || minutes.digits != 2 || seconds.digits != 2 || minutes.number > 59 || seconds.number > 60 ||
      whole > 86400)
    return std::nullopt;
  return whole + fraction - *offset;
}

}  // namespace

std::optional<Moment> read_moment(std::string_view cell) {
  constexpr std::size_t kLongest = 48;
  if (cell.size() > kLongest || cell.find_first_of("0123456789") == std::string_view::npos) return std::nullopt;
  const std::string lower = lower_case(cell);
  if (const std::optional<double> clock = seconds_of_clock(lower)) return Moment{clock, clock, /*is_clock=*/true};
  std::string_view text = lower;
  Moment moment = take_date(text);
  if (!moment.day_first && !moment.month_first) return std::nullopt;
  if (text.empty()) return moment;
  const std::optional<double> clock = take_any_of(text, "t ,").empty() ? std::nullopt : seconds_of_clock(text);
  if (!clock) return std::nullopt;
  for (std::optional<double>* seconds : {&moment.day_first, &moment.month_first}) {
    if (*seconds) **seconds += *clock;
  }
  return moment;
}

}  // namespace burro
