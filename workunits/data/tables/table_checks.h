// Refuses a training table whose columns would not give the inputs that its maker meant.
#pragma once

#include "workunits/data/csv/csv_values.h"

namespace burro {

// Refuses columns of names, and those that mix values with words. Warns of those that are likely slips.
void check_input_cells(const CsvTable& table, const Cells& cells);

// Refuses a word that is not in UTF-8.
void check_text(const CsvTable& table, const Cells& cells);

// Refuses a table of words whose first row could be read both as headings and as a sample.
void check_header(const CsvTable& table, const Cells& cells);

// Whether its numbers or its heading suggest that a column of numbers only names the rows.
bool looks_like_row_numbers(const CsvTable& table, const ColumnCells& column);

// Where the samples are sorted by class, their numbers tell the labels. `labels` has one for each sample.
void refuse_telling_row_numbers(const Cells& inputs, const Array& labels, Edition edition);

}  // namespace burro
