// The cells of a CSV table's chosen columns, as numbers and words.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "workunits/data/array.h"
#include "workunits/data/csv_table.h"

namespace burro {

// What one column holds. A missing cell is NaN in the array, and a word is its index.
struct ColumnCells {
  enum class Reading : std::uint8_t {
    kAsFound,  // a cell is a number if it can be
    kWords,
    kNumbers,     // a word is refused
    kRebased,     // likewise, and the first number becomes the `base`
    kAllNumbers,  // a word or a missing cell is refused
    kLabels,      // the array also keeps each cell's text
  };

  std::size_t column = 0;
  Reading reading = Reading::kAsFound;
  double base = 0;
  std::uint64_t numbers = 0;
  std::uint64_t missing = 0;
  std::uint64_t word_cells = 0;
  bool counts_rows = true;  // each number is the one above plus 1
  ValueRange range;
  std::map<std::string, std::uint32_t> words;  // in NFC, with their indexes; at most one more than kMaxCategories
  std::string first_word;
  std::uint32_t row_of_first_word = 0;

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

// Fills in the cells of the columns that `wanted` lists.
FileCells read_cells(const CsvTable& table, FileCells wanted);

}  // namespace burro
