// The chosen columns of a CSV table, as arrays.
#pragma once

#include <optional>
#include <vector>

#include "workunits/data/array.h"
#include "workunits/data/csv_table.h"

namespace burro {

struct ChosenColumns {
  std::vector<std::size_t> x;
  std::vector<std::size_t> y;
};

// A file holds inputs, targets, or both.
struct FileArrays {
  std::optional<Array> x;
  std::optional<Array> y;
};

// A single column of labels may hold words. Any other cell must be a finite number.
FileArrays read_columns(const CsvTable& table, const ChosenColumns& columns, bool are_labels);

}  // namespace burro
