// Turns a table's cells into inputs: categories become one-hot, and a missing number becomes the median.
#pragma once

#include "workunits/data/csv/csv_values.h"
#include "workunits/data/csv/table_columns.h"

namespace burro {

// Takes the categories and the medians from the training set's cells, and logs them. Leaves the sources empty.
std::vector<InputColumn> fitted_columns(const Cells& cells);

// How to read a column of another table so that it gives these inputs.
ColumnCells reading_for(const InputColumn& input, std::size_t column);

// Warns of a word that the column's categories lack, and of a gap in a column that has no flag.
Array encoded(Cells cells, const std::vector<InputColumn>& columns, Edition edition);

}  // namespace burro
