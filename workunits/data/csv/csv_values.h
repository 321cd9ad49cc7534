// The cells of a CSV table's chosen columns, as numbers, dates and words.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "workunits/data/csv/csv_table.h"
#include "workunits/data/formats/array.h"

namespace burro {

// What one column holds. In the array, a missing cell is NaN, a word is its index, and a date is 0.
struct ColumnCells {
  enum class Reading : std::uint8_t {
    kAsFound,  // a cell that is not of the column's kind is a word
    kWords,
    kValues,      // a word is refused
    kAllNumbers,  // a word or a missing cell is refused
    kLabels,      // the array also keeps each cell's text
  };
  enum class Kind : std::uint8_t {
    kBareNumbers,
    kNumbers,  // which may have a unit, and gaps as spreadsheets mark them
    kDates,
    kWords,
  };

  std::size_t column = 0;
  Reading reading = Reading::kAsFound;
  Kind kind = Kind::kBareNumbers;
  bool is_named_as_numbers = false;  // so that they are measurements, even if they count the rows
  bool is_rebased = false;           // its first number becomes the `base`
  double base = 0;
  std::string unit;                     // "%", a currency or a measure, if its numbers have one
  std::optional<DateOrder> date_order;  // if any of its dates depends on it
  std::optional<bool> is_clock;         // its dates are times of day alone
  bool has_marks_as_words = false;      // training had a category such as NA

  std::uint64_t numbers = 0;  // dates included
  std::uint64_t truths = 0;   // those of the numbers that are spelled true or false
  std::uint64_t missing = 0;
  std::uint64_t word_cells = 0;
  bool counts_rows = true;  // each number is the one above plus 1
  ValueRange range;
  std::vector<double> moments;                 // of dates, by the row's number: seconds since 1970
  std::map<std::string, std::uint32_t> words;  // in NFC, with their indexes; at most one more than kMaxCategories
  std::string first_word;
  std::uint32_t row_of_first_word = 0;
  std::string fault_of_first_word;  // as in: which is not a number

  // Most of its words occur only once, or they are too many to learn from.
  [[nodiscard]] bool looks_like_names() const;
};

struct Cells {
  Array array;
  std::vector<ColumnCells> columns;
};

// A file holds inputs, targets, or both.
struct FileCells {
  Cells x;
  Cells y;
};

// Fills in the cells of the columns that `wanted` lists, and finds the kind of each that is read as found.
FileCells read_cells(const CsvTable& table, FileCells wanted);

}  // namespace burro
