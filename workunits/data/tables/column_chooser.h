// Decides which columns of a unit's CSV files are inputs, and which are targets.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "workunits/data/csv/csv_table.h"

namespace burro {

struct ChosenColumns {
  std::vector<std::size_t> x;
  std::vector<std::size_t> y;
};

enum class Holds : std::uint8_t { kX, kY, kBoth };

// A test file's columns are matched with these, which come from the training set's file.
struct TrainingColumns {
  std::string file;
  std::vector<std::string> headings;  // as typed
  std::vector<ColumnSource> sources;  // of `columns`
  std::vector<std::size_t> columns;
  ChosenColumns chosen;
};

// The chooser must see the training set's files before any test file.
class ColumnChooser {
 public:
  // What the loss and the command ask of the targets.
  struct Targets {
    bool are_labels = false;  // so a column with a usual heading holds them
    bool are_required = false;
    bool are_for_scores = false;  // of a prediction, which takes the columns that training took
  };

  ColumnChooser(const CsvOptions& options, Targets targets) : options_{options}, targets_{targets} {}

  ChosenColumns for_training(const CsvTable& table, Holds holds);
  ChosenColumns for_test(const CsvTable& table, Holds holds);
  // Refuses a `label` or an `ignore` that named no column of the training set.
  void require_all_found() const;

 private:
  ChosenColumns choose(const CsvTable& table, Holds holds);
  [[nodiscard]] std::vector<std::size_t> earlier_targets(const CsvTable& table) const;
  [[nodiscard]] std::vector<std::size_t> named_label_columns(const CsvTable& table, Holds holds) const;
  [[nodiscard]] std::vector<std::size_t> label_columns(const CsvTable& table, Holds holds,
                                                       const std::vector<std::size_t>& left) const;

  const CsvOptions& options_;
  Targets targets_;
  std::optional<TrainingColumns> of_x_;
  std::optional<TrainingColumns> of_y_;  // if the targets have a file of their own
  std::set<std::size_t> found_ignores_;  // indices into options_.ignore
};

}  // namespace burro
