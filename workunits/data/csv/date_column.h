// Collects a column's dates in both orders of day and month, until its cells show which is meant.
#pragma once

#include <optional>
#include <vector>

#include "workunits/data/csv/csv_values.h"

namespace burro {

class DateColumn {
 public:
  // Returns false if the cell is no date, or is unlike those above it.
  bool add(const CsvRow& row, ColumnCells& column);
  // Fills in the column's moments. The cells' own order goes before the options', and that before the column's.
  void finish(const CsvTable& table, ColumnCells& column);

 private:
  std::vector<double> day_first_;  // by the row's number
  std::vector<double> month_first_;
  std::optional<DateOrder> shown_order_;
  std::uint32_t doubtful_row_ = 0;
  std::string doubtful_cell_;
};

}  // namespace burro
