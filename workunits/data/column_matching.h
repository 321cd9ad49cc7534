// Finds the columns of an earlier run's training table in another table.
#pragma once

#include "workunits/data/csv_columns.h"

namespace burro {

// Returns the inputs among `candidates`, in the order of training. They are matched by their headings, or else by
// position with a warning. Targets are returned only if the whole table is matched by position.
ChosenColumns match_with_earlier_run(const CsvTable& table, const std::vector<std::size_t>& candidates,
                                     const TableColumns& earlier);

std::vector<std::size_t> columns_headed_as_inputs(const CsvTable& table, const TableColumns& earlier);

}  // namespace burro
