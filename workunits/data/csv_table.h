// Finds the title, the header and the columns of a CSV file.
#pragma once

#include <string>
#include <vector>

#include "workunits/data/csv_text.h"
#include "workunits/data/data_options.h"

namespace burro {

// The usual headings are "label", "class", "target" and "y", in any letter case.
bool is_usual_label_heading(std::string_view heading);

// Returns the heading in lower case, with one space between words.
std::string comparable_heading(std::string_view heading);

struct CsvTable {
  CsvText text;
  std::uint32_t first_row = 0;        // the number of the first sample's row
  std::size_t width = 0;              // no row has more cells
  std::vector<std::string> headings;  // comparable; one for each column, or none
  std::vector<std::size_t> columns;   // all but the empty ones and pandas' index
  std::vector<std::size_t> empty_columns;

  CsvTable(InputFile& file, const CsvOptions& options);

  // Returns text such as `column 3` or `column 3 ("age")`.
  [[nodiscard]] std::string column_text(std::size_t column) const;
};

}  // namespace burro
