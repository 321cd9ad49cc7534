// Numbers as spreadsheets write them, in any country.
#pragma once

#include <optional>
#include <string_view>

namespace burro {

// Reads a cell whose decimal mark is `mark`, '.' or ','. Digits may be grouped in threes; true is 1 and false 0.
// The value need not be finite.
std::optional<double> read_number(std::string_view cell, char mark);

inline bool is_number(std::string_view cell) { return read_number(cell, '.') || read_number(cell, ','); }

// An empty cell, NA, N/A, NaN, null or ?, in any letter case.
bool is_missing(std::string_view cell);

}  // namespace burro
