// What one column of a table holds, and whether it could be predicted.
#pragma once

#include <set>

#include "workunits/data/csv/csv_values.h"

namespace burro::inspect {

struct ColumnSurvey {
  static constexpr std::size_t kFewValues = 20;

  ColumnSurvey(const CsvTable& table, const Cells& all, std::size_t place);

  const ColumnCells& cells;
  std::uint64_t rows;
  std::set<float> numbers;  // the distinct ones, but no more than it takes to see that they are not few
  bool numbers_the_rows;
  bool is_in_order_of_time = false;

  [[nodiscard]] bool has_dates() const { return cells.kind == ColumnCells::Kind::kDates; }
  [[nodiscard]] bool has_strays() const {
    return cells.word_cells > 0 && cells.numbers > 0 && (has_dates() || numbers.size() > kFewValues);
  }
  // Thousands of words are categories, not names, if each comes often.
  [[nodiscard]] bool has_many_categories() const;
  [[nodiscard]] bool has_classes() const;
  // As in: it holds dates. Empty if it can be predicted.
  [[nodiscard]] std::string why_no_target() const;
  [[nodiscard]] std::string values_text() const;
};

// Whether one column is the other again: the same numbers, or the same classes under other names.
bool is_copy(const Cells& cells, std::size_t place, std::size_t other_place);

// The cells that stand among the table's numbers and dates, and can hardly be anything but marks for a gap.
std::set<std::string> likely_gaps_in(const Cells& cells);

}  // namespace burro::inspect
