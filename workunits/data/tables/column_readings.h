// How each chosen column of a unit's table is to be read, by the unit's keys or by the columns of training.
#pragma once

#include <set>

#include "workunits/data/csv/csv_values.h"

namespace burro {

class ColumnReadings {
 public:
  explicit ColumnReadings(const CsvOptions& options) : options_{options} {}

  // The inputs follow `known` if it is given. With `are_plain` they must all be numbers, as pixels and tokens are.
  std::vector<ColumnCells> of_inputs(const CsvTable& table, const std::vector<std::size_t>& columns,
                                     const std::optional<TableColumns>& known, bool are_plain, bool is_test);
  bool names_as_categories(const CsvTable& table, std::size_t column, bool by_number_too);
  // Refuses a key that named no column of the tables so far. `file` is that of the inputs.
  void require_all_found(const std::string& file) const;

 private:
  std::set<std::size_t> columns_named(const CsvTable& table, const std::vector<ColumnName>& names,
                                      bool by_number_too = true);

  const CsvOptions& options_;
  std::set<const ColumnName*> found_names_;
};

}  // namespace burro
