// Which columns of a unit's CSV files are inputs, and which are targets.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "workunits/data/csv_values.h"

namespace burro {

// By its heading if it has that, and else by its number.
std::optional<std::size_t> find_column(const CsvTable& table, const ColumnName& name, bool by_number_too);

enum class Holds : std::uint8_t { kX, kY, kBoth };

// Sees the training set's files first. A test file's columns are then matched with theirs.
class ColumnChooser {
 public:
  ColumnChooser(const CsvOptions& options, bool are_labels) : options_{options}, are_labels_{are_labels} {}

  ChosenColumns for_training(const CsvTable& table, Holds holds);
  [[nodiscard]] ChosenColumns for_test(const CsvTable& table, Holds holds) const;
  // Refuses a `label` or an `ignore` that named no column of the training set.
  void require_all_found() const;

 private:
  using Match = std::map<std::size_t, std::size_t>;  // from a training file's columns to a test file's

  struct Precedent {
    std::string file;
    std::vector<std::string> headings;
    std::vector<std::size_t> columns;
    ChosenColumns chosen;

    [[nodiscard]] Match match_by_position(const CsvTable& table) const;
    [[nodiscard]] Match match_by_heading(const CsvTable& table) const;
  };

  struct Choice {
    ChosenColumns columns;
    std::set<std::size_t> found_ignores;  // indices into the option
  };

  [[nodiscard]] Choice choose(const CsvTable& table, Holds holds) const;
  [[nodiscard]] std::vector<std::size_t> label_columns(const CsvTable& table, Holds holds,
                                                       const std::vector<std::size_t>& left) const;
  static ChosenColumns follow(const Precedent& precedent, const CsvTable& table, Holds holds);

  const CsvOptions& options_;
  bool are_labels_;
  std::optional<Precedent> of_x_;
  std::optional<Precedent> of_y_;  // if that is a file of its own
  std::set<std::size_t> found_ignores_;
};

}  // namespace burro
