#include "workunits/data/csv_columns.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "support/errors.h"
#include "support/log.h"
#include "support/text.h"

namespace burro {
namespace {

using Columns = std::vector<std::size_t>;
using ColumnMap = std::map<std::size_t, std::size_t>;  // from a training file's columns to a test file's

bool has(const Columns& columns, std::size_t column) {
  return std::find(columns.begin(), columns.end(), column) != columns.end();
}

std::string name_text(const ColumnName& name) {
  return name.heading.empty() ? std::to_string(name.number) : excerpt(name.heading);
}

std::string columns_text(const CsvTable& table) {
  constexpr std::size_t kShown = 8;
  if (table.headings.empty()) return fmt::format("it has {} columns and no header", table.width);
  std::string text = "its columns are ";
  for (std::size_t i = 0; i < std::min(table.width, kShown); ++i) {
    text += (i == 0 ? "" : ", ") + excerpt(table.headings[i]);
  }
  return table.width > kShown ? fmt::format("{} and {} more", text, table.width - kShown) : text;
}

Columns usual_label_columns(const CsvTable& table, Columns columns) {
  std::erase_if(columns,
                [&](std::size_t i) { return table.headings.empty() || !is_usual_label_heading(table.headings[i]); });
  return columns;
}

void warn_of_odd_columns(const CsvTable& table, const ChosenColumns& chosen) {
  if (table.headings.empty()) return;
  for (const std::size_t column : chosen.x) {
    const std::string& heading = table.headings[column];
    if (heading == "id" || heading == "index" || (chosen.y.empty() && is_usual_label_heading(heading))) {
      log::warning(R"({}: {} is read as an input; if it is none, name it in "label" or "ignore")", table.text.name(),
                   table.column_text(column));
    }
  }
  for (const std::size_t column : chosen.y) {
    if (chosen.y.size() == 1 || table.headings[column] != "id") continue;
    log::warning(R"({}: {} is read as a target; if it is none, name it in "ignore")", table.text.name(),
                 table.column_text(column));
  }
}

ColumnMap match_by_position(const TrainingColumns& training, const CsvTable& table) {
  Columns expected = training.columns;
  if (table.columns.size() != expected.size()) {
    std::erase_if(expected, [&](std::size_t column) { return has(training.chosen.y, column); });
  }
  if (table.columns.size() != expected.size()) {
    table.text.fail(fmt::format("there are {} columns, but {} has {}", table.columns.size(), training.file,
                                training.columns.size()));
  }
  ColumnMap match;
  for (std::size_t i = 0; i < expected.size(); ++i) match[expected[i]] = table.columns[i];
  return match;
}

ColumnMap match_by_heading(const TrainingColumns& training, const CsvTable& table) {
  std::multimap<std::string_view, std::size_t> unmatched;  // equal headings keep their order
  for (const std::size_t column : table.columns) unmatched.emplace(table.headings[column], column);
  ColumnMap match;
  for (const std::size_t column : training.columns) {
    const auto found = unmatched.lower_bound(training.headings[column]);
    if (found == unmatched.end() || found->first != training.headings[column]) continue;
    match[column] = found->second;
    unmatched.erase(found);
  }
  if (!unmatched.empty()) {
    log::detail("{}: {} is not in {}, and is left out", table.text.name(), table.column_text(unmatched.begin()->second),
                training.file);
  }
  return match;
}

ChosenColumns match_columns(const TrainingColumns& training, const CsvTable& table, Holds holds) {
  if (table.headings == training.headings && table.columns == training.columns) return training.chosen;
  const bool have_headings = !table.headings.empty() && !training.headings.empty();
  const ColumnMap match = have_headings ? match_by_heading(training, table) : match_by_position(training, table);
  const auto matched = [&](Columns columns, std::string_view purpose) {
    for (std::size_t& column : columns) {
      if (!match.contains(column)) {
        const ColumnName name{training.headings.empty() ? "" : training.headings[column], column + 1};
        table.text.fail(fmt::format("the test set lacks column {} of {}{}", name_text(name), training.file, purpose));
      }
      column = match.at(column);
    }
    return columns;
  };
  return {matched(training.chosen.x, ""),
          holds == Holds::kX ? Columns{}
                             : matched(training.chosen.y, R"(, with its labels or targets; give them as "test_y", )"
                                                          R"(or use "holdout" in place of "test_x")")};
}

}  // namespace

std::optional<std::size_t> find_column(const CsvTable& table, const ColumnName& name, bool by_number_too) {
  const std::string heading = comparable_heading(name.heading);
  const auto found = std::find(table.headings.begin(), table.headings.end(), heading);
  if (!heading.empty() && found != table.headings.end()) {
    if (std::find(found + 1, table.headings.end(), heading) != table.headings.end()) {
      table.text.fail(fmt::format("several columns are headed {}; name the column by its number", excerpt(heading)));
    }
    return found - table.headings.begin();
  }
  if (by_number_too && name.number >= 1 && name.number <= table.width) return name.number - 1;
  return std::nullopt;
}

Columns ColumnChooser::label_columns(const CsvTable& table, Holds holds, const Columns& left) const {
  Columns labels;
  for (const ColumnName& name : options_.label) {
    // If the targets have a file of their own, a column number refers to that file.
    const std::optional<std::size_t> column = find_column(table, name, holds != Holds::kX);
    if (!column && holds == Holds::kX) continue;
    if (!column)
      table.text.fail(fmt::format("\"label\": there is no column {}; {}", name_text(name), columns_text(table)));
    if (has(labels, *column)) table.text.fail(fmt::format("\"label\" names {} twice", table.column_text(*column)));
    labels.push_back(*column);
  }
  if (!options_.label.empty() || holds == Holds::kX) return labels;
  if (are_labels_) labels = usual_label_columns(table, left);
  if (labels.size() == 1) return labels;
  if (holds == Holds::kY) return left;
  if (labels.size() > 1) {
    table.text.fail(fmt::format("both {} and {} may hold the labels; name one in \"label\"",
                                table.column_text(labels[0]), table.column_text(labels[1])));
  }
  if (are_labels_ && !options_.may_lack_labels) {
    table.text.fail(fmt::format(R"(the loss needs labels: name their column in "label", or their file in "y"; {})",
                                columns_text(table)));
  }
  return {};
}

ChosenColumns ColumnChooser::choose(const CsvTable& table, Holds holds) {
  Columns ignored;
  for (std::size_t i = 0; i < options_.ignore.size(); ++i) {
    if (const auto column = find_column(table, options_.ignore[i], holds != Holds::kY || !of_x_)) {
      ignored.push_back(*column);
      found_ignores_.insert(i);
    }
  }
  Columns left = table.columns;
  std::erase_if(left, [&](std::size_t column) { return has(ignored, column); });
  const Columns labels = label_columns(table, holds, left);
  for (const std::size_t column : labels) {
    if (has(ignored, column)) table.text.fail(table.column_text(column) + R"( is in both "label" and "ignore")");
  }
  std::erase_if(left, [&](std::size_t column) { return has(labels, column); });
  if ((holds == Holds::kY ? labels : left).empty()) {
    table.text.fail(fmt::format("no column is left for the {}; {}", holds == Holds::kY ? "targets" : "inputs",
                                columns_text(table)));
  }
  return {.x = holds == Holds::kY ? Columns{} : left, .y = holds == Holds::kX ? Columns{} : labels};
}

ChosenColumns ColumnChooser::for_training(const CsvTable& table, Holds holds) {
  ChosenColumns chosen = choose(table, holds);
  warn_of_odd_columns(table, chosen);
  if (options_.may_lack_labels && !table.headings.empty() && chosen.x.size() > 1) {
    log::info("{}: the inputs run from {} to {}. A model knows no headings, so this must be the order of its training",
              table.text.name(), table.column_text(chosen.x.front()), table.column_text(chosen.x.back()));
  }
  (holds == Holds::kY ? of_y_ : of_x_) = TrainingColumns{table.text.name(), table.headings, table.columns, chosen};
  return chosen;
}

void ColumnChooser::require_all_found() const {
  if (!options_.label.empty() && !of_y_ && (!of_x_ || of_x_->chosen.y.empty())) {
    throw InputError{R"("label" names a column of a CSV file, but the targets come from no such file)"};
  }
  for (std::size_t i = 0; i < options_.ignore.size(); ++i) {
    if (found_ignores_.contains(i)) continue;
    const std::string name = name_text(options_.ignore[i]);
    if (!of_x_ && !of_y_) throw InputError{R"("ignore" names columns of a CSV file, but the training set has none)"};
    throw InputError{fmt::format("\"ignore\": {} has no column {}", (of_x_ ? of_x_ : of_y_)->file, name)};
  }
}

ChosenColumns ColumnChooser::for_test(const CsvTable& table, Holds holds) {
  const std::optional<TrainingColumns>& training = holds == Holds::kY ? of_y_ : of_x_;
  const bool is_single_target = holds == Holds::kY && table.columns.size() == 1;
  if (is_single_target) return {.y = table.columns};
  if (!training) return choose(table, holds);
  ChosenColumns chosen = match_columns(*training, table, holds);
  if (holds == Holds::kX) chosen.y.clear();
  return chosen;
}

}  // namespace burro
