// Tells from a first reading of a column, in which all but bare numbers are words, what it really holds.
#pragma once

#include "workunits/data/csv/csv_values.h"

namespace burro {

// Changes `wanted` if the column that gave `found` must be read again, and says whether it did.
bool revise_reading(const ColumnCells& found, ColumnCells& wanted);

}  // namespace burro
