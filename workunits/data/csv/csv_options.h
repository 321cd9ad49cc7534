// The keys of a unit's `data` that say how its CSV files are read.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "workunits/data/csv/table_columns.h"
#include "workunits/edition.h"
#include "workunits/json.h"

namespace burro {

// A column is named by its heading, or by its number from 1. Text that is a number may be either.
struct ColumnName {
  std::string heading;
  std::size_t number = 0;

  [[nodiscard]] std::string text() const;
};

struct CsvOptions {
  std::vector<ColumnName> label;
  std::vector<ColumnName> ignore;
  std::vector<ColumnName> categories;
  std::vector<ColumnName> rebase;
  std::vector<ColumnName> numbers;
  std::optional<ColumnName> groups;  // which the holdout keeps whole
  std::optional<bool> header;
  std::optional<char> separator;
  std::optional<std::string> encoding;  // also of a text
  std::optional<DateOrder> date_order;
  std::vector<std::string> gaps;        // further marks for a missing cell, in lower case
  std::optional<TableColumns> columns;  // of an earlier run, which the inputs are to follow
  bool goes_by_position = false;        // whatever the headings are
  Edition edition;
  bool is_typed = false;  // a word is taken as it is, and only an empty cell is a gap among words

  [[nodiscard]] bool names_as_gap(std::string_view cell) const;
};

}  // namespace burro
