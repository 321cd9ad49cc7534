// Finds the columns of an earlier run's training table in another table.
#pragma once

#include "workunits/data/tables/column_chooser.h"

namespace burro {

using ColumnMatches = std::vector<std::optional<std::size_t>>;

// Finds each source among `candidates` by its heading. Letter case and spaces count only where they tell two columns
// apart, in either table. Refuses a heading that several columns have, unless their places settle it.
ColumnMatches matches_by_heading(const CsvTable& table, const std::vector<std::size_t>& candidates,
                                 const std::vector<ColumnSource>& sources);

// Returns the inputs among `candidates`, in the order of training. They are matched by their headings, or by position
// if either table has none. Targets are returned only if the whole table is matched by position.
ChosenColumns match_with_earlier_run(const CsvTable& table, const std::vector<std::size_t>& candidates,
                                     const TableColumns& earlier);

std::vector<std::size_t> columns_headed_as_inputs(const CsvTable& table, const TableColumns& earlier);

}  // namespace burro
