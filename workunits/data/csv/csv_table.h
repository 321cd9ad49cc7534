// Finds the title, the header and the columns of a CSV file.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "workunits/data/csv/csv_options.h"
#include "workunits/data/csv/csv_text.h"

namespace burro {

// The usual headings are "label", "class", "target" and "y", in any letter case.
bool is_usual_label_heading(std::string_view heading);

// Returns the heading in lower case and in NFC, with one space between words.
std::string comparable_heading(std::string_view heading);

struct CsvTable {
  const CsvOptions& options;
  CsvText text;
  std::uint32_t first_row = 0;                         // the number of the first sample's row
  std::size_t width = 0;                               // no row has more cells
  std::vector<std::string> headings;                   // comparable; one for each column, or none
  std::vector<std::string> typed_headings;             // the same, as the file has them
  std::multimap<std::string, std::size_t> by_heading;  // equal headings keep their order
  std::vector<std::size_t> columns;                    // all but the empty ones and pandas' index
  std::vector<std::size_t> empty_columns;

  CsvTable(InputFile& file, const CsvOptions& csv_options, bool holds_inputs = true);

  // Returns text such as `column 3` or `column 3 ("age")`.
  [[nodiscard]] std::string column_text(std::size_t column) const;
  [[nodiscard]] ColumnSource source_of(std::size_t column) const;
  // The columns with just this heading. If there are none, and not `exactly`, those whose headings compare equal to it.
  [[nodiscard]] std::vector<std::size_t> headed(std::string_view heading, bool exactly = false) const;
  // What a unit would call the column, in JSON: its heading, or else its number.
  [[nodiscard]] Json name_of(std::size_t column) const;
  // Looks a column up by its heading, and then by its number if `by_number_too`.
  [[nodiscard]] std::optional<std::size_t> find(const ColumnName& name, bool by_number_too = true) const;
  [[nodiscard]] std::map<std::uint32_t, std::string> cells_by_row(std::size_t column) const;
};

}  // namespace burro
