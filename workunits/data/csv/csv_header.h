// Finds where a table begins, below any title, and whether it has a header.
#pragma once

#include <span>

#include "workunits/data/csv/csv_options.h"
#include "workunits/data/csv/csv_text.h"

namespace burro {

struct TableStart {
  std::size_t first_sample = 0;  // an index into the rows
  bool has_header = false;       // in the row above that
  std::size_t width = 0;
};

// `rows` are the file's first. Refuses a row that could be read both as headings and as a sample.
TableStart find_table_start(const CsvText& text, std::span<const CsvRow> rows, const CsvOptions& options);

}  // namespace burro
