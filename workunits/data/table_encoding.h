// Turns a table's words and gaps into numbers: categories become one-hot, and a missing number becomes the median.
#pragma once

#include "workunits/data/csv_values.h"
#include "workunits/data/table_columns.h"

namespace burro {

// Refuses columns of names, and those that mix numbers with words. Warns of those that are likely slips.
void check_input_cells(const CsvTable& table, const Cells& cells, const CsvOptions& options);

// Refuses a table of words whose first row could be read both as headings and as a sample.
void check_header(const CsvTable& table, const Cells& cells);

// Takes the categories and the medians from the training set's cells, and logs them. Leaves the sources empty.
std::vector<InputColumn> fitted_columns(const Cells& cells);

// Warns of a word that the column's categories lack, and of a gap in a column that has no flag.
Array encoded(Cells cells, const std::vector<InputColumn>& columns);

// Whether its numbers or its heading suggest that a column of numbers only names the rows.
bool looks_like_row_numbers(const CsvTable& table, const ColumnCells& column);

}  // namespace burro
