// Numbers as spreadsheets write them, in any country.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace burro {

// Reads a cell whose decimal mark is `mark`, '.' or ','. Digits may be grouped in threes; true is 1 and false 0.
// The value need not be finite.
std::optional<double> read_number(std::string_view cell, char mark);

inline bool is_number(std::string_view cell) { return read_number(cell, '.') || read_number(cell, ','); }

// The same for two spellings of one number, and for words that differ only as folded() allows.
std::string look_alike_key(std::string_view word);

// A number as a spreadsheet formats it: 12%, $1,250.00, -3,50 € or (40).
struct Amount {
  std::string number;  // without its sign; read_number() takes it
  std::string unit;    // "%" or a currency; a number in brackets may have none
  bool is_negative = false;
};

// Returns nothing for a bare number.
std::optional<Amount> read_amount(std::string_view cell);

// An empty cell, NA, N/A, NaN, null or ?, in any letter case.
bool is_missing(std::string_view cell);
// Among numbers and dates, so are the marks of Excel, pandas and databases, such as #N/A and NaT.
bool is_missing_value(std::string_view cell);

}  // namespace burro
