// Decides which columns of a unit's CSV files are inputs, and which are targets.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "workunits/data/csv_values.h"

namespace burro {

// Looks a column up by its heading, and then by its number if `by_number_too`.
std::optional<std::size_t> find_column(const CsvTable& table, const ColumnName& name, bool by_number_too);

enum class Holds : std::uint8_t { kX, kY, kBoth };

// A test file's columns are matched with these, which come from the training set's file.
struct TrainingColumns {
  std::string file;
  std::vector<std::string> headings;
  std::vector<std::size_t> columns;
  ChosenColumns chosen;
};

// The chooser must see the training set's files before any test file.
class ColumnChooser {
 public:
  ColumnChooser(const CsvOptions& options, bool are_labels) : options_{options}, are_labels_{are_labels} {}

  ChosenColumns for_training(const CsvTable& table, Holds holds);
  ChosenColumns for_test(const CsvTable& table, Holds holds);
  // Refuses a `label` or an `ignore` that named no column of the training set.
  void require_all_found() const;

 private:
  ChosenColumns choose(const CsvTable& table, Holds holds);
  [[nodiscard]] std::vector<std::size_t> label_columns(const CsvTable& table, Holds holds,
                                                       const std::vector<std::size_t>& left) const;

  const CsvOptions& options_;
  bool are_labels_;
  std::optional<TrainingColumns> of_x_;
  std::optional<TrainingColumns> of_y_;  // if the targets have a file of their own
  std::set<std::size_t> found_ignores_;  // indices into options_.ignore
};

}  // namespace burro
