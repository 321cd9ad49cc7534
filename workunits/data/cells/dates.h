// Dates and times, in ISO 8601 and as spreadsheets write them.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace burro {

// Which comes first in a date such as 01/02/2024.
enum class DateOrder : std::uint8_t { kDayFirst, kMonthFirst };

// Seconds since 1970 in UTC, which a time without a zone is taken to be in. A cell fits one order at least.
struct Moment {
  std::optional<double> day_first;
  std::optional<double> month_first;
  bool is_clock = false;  // a time of day without a date, which counts from midnight
};

std::optional<Moment> read_moment(std::string_view cell);

}  // namespace burro
