#include "workunits/data/tables/column_chooser.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "support/errors.h"
#include "support/log.h"
#include "support/text.h"
#include "workunits/data/cells/text_encoding.h"
#include "workunits/data/tables/column_matching.h"

namespace burro {
namespace {

using Columns = std::vector<std::size_t>;
using ColumnMap = std::map<std::size_t, std::size_t>;  // from a training file's columns to a test file's

Columns without(Columns columns, const Columns& unwanted) {
  const std::set<std::size_t> set{unwanted.begin(), unwanted.end()};
  std::erase_if(columns, [&](std::size_t column) { return set.contains(column); });
  return columns;
}

std::string columns_text(const CsvTable& table) {
  std::string hint = table.width == 1 ? R"(; if it has more, name their "separator")" : "";
  const auto is_garbled = [](const std::string& heading) { return heading.find("\ufffd") != std::string::npos; };
  if (std::ranges::any_of(table.headings, is_garbled)) hint = fmt::format("; {}", kNameTheEncoding);
  if (table.headings.empty())
    return fmt::format("it has {} column{} and no header{}", table.width, table.width == 1 ? "" : "s", hint);
  std::vector<std::string> headings;
  for (const std::string& heading : table.typed_headings) headings.push_back(excerpt(heading));
  return fmt::format("its columns are {}{}", listed(headings), hint);
}

Columns usual_label_columns(const CsvTable& table, Columns columns) {
  std::erase_if(columns,
                [&](std::size_t i) { return table.headings.empty() || !is_usual_label_heading(table.headings[i]); });
  return columns;
}

void check_odd_columns(const CsvTable& table, const ChosenColumns& chosen) {
  if (table.headings.empty()) return;
  for (const std::size_t column : chosen.x) {
    const std::string& heading = table.headings[column];
    if (chosen.y.empty() && is_usual_label_heading(heading)) {
      log::warning(R"({}: {} is read as an input; if it is none, name it in "label" or "ignore")", table.text.name(),
                   table.column_text(column));
    }
  }
  for (const std::size_t column : chosen.y) {
    if (chosen.y.size() == 1 || table.headings[column] != "id" || !table.options.label.empty()) continue;
    table.options.edition.refuse(
        fmt::format(R"({}: {} would be a target; name it in "ignore", or the targets in "label")", table.text.name(),
                    table.column_text(column)));
  }
}

// Beside a column "x", one headed "y" may well be a coordinate.
void log_choice_of_labels(const CsvTable& table, std::size_t column, bool is_for_command) {
  const bool is_doubtful = table.headings[column] == "y" && table.by_heading.contains("x");
  log::write(fmt::format("{}: {} is taken for the labels, by its heading; {} can name another", table.text.name(),
                         table.column_text(column), is_for_command ? "--label" : R"("label")"),
             is_doubtful ? log::Line::kWarning : log::Line::kDetail);
}

ColumnMap match_by_position(const TrainingColumns& training, const CsvTable& table) {
  Columns expected = training.columns;
  if (table.columns.size() != expected.size()) expected = without(expected, training.chosen.y);
  if (table.columns.size() != expected.size()) {
    table.text.fail(fmt::format("there are {} columns, but {} has {}", table.columns.size(), training.file,
                                training.columns.size()));
  }
  if (table.headings.empty() != training.headings.empty())
    log::warning("only one of {} and {} has a header, so their columns are matched by position", training.file,
                 table.text.name());
  ColumnMap match;
  for (std::size_t i = 0; i < expected.size(); ++i) match[expected[i]] = table.columns[i];
  return match;
}

ColumnMap match_by_heading(const TrainingColumns& training, const CsvTable& table) {
  const ColumnMatches matches = matches_by_heading(table, table.columns, training.sources);
  ColumnMap match;
  Columns taken;
  for (std::size_t i = 0; i < matches.size(); ++i) {
    if (matches[i]) match[training.sources[i].number - 1] = taken.emplace_back(matches[i].value_or(0));
  }
  // Columns without a heading keep their order.
  Columns left = without(table.columns, taken);
  for (const ColumnSource& source : training.sources) {
    const auto is_unnamed = [&](std::size_t column) { return table.headings[column].empty(); };
    const auto unnamed = source.heading.empty() ? std::ranges::find_if(left, is_unnamed) : left.end();
    if (unnamed == left.end()) continue;
    match[source.number - 1] = *unnamed;
    left.erase(unnamed);
  }
  if (!left.empty())
    log::detail("{}: {} is not in {}, and is left out", table.text.name(), table.column_text(left.front()),
                training.file);
  return match;
}

ChosenColumns match_columns(const TrainingColumns& training, const CsvTable& table, Holds holds) {
  if (table.typed_headings == training.headings && table.columns == training.columns) return training.chosen;
  const bool have_headings = !table.headings.empty() && !training.headings.empty() && !table.options.goes_by_position;
  const ColumnMap match = have_headings ? match_by_heading(training, table) : match_by_position(training, table);
  const auto matched = [&](Columns columns, std::string_view purpose) {
    for (std::size_t& column : columns) {
      if (!match.contains(column)) {
        const ColumnName name{training.headings.empty() ? "" : training.headings[column], column + 1};
        table.text.fail(fmt::format("the test set lacks column {} of {}{}", name.text(), training.file, purpose));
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

// Returns the columns with the headings of an earlier run's targets, if the table has them all.
Columns ColumnChooser::earlier_targets(const CsvTable& table) const {
  if (!options_.columns || !targets_.are_for_scores) return {};
  Columns columns;
  for (const ColumnSource& target : options_.columns->targets) {
    const Columns found = table.headed(target.heading, target.has_twin);
    if (found.size() != 1) return {};
    columns.push_back(found.front());
  }
  return columns;
}

Columns ColumnChooser::named_label_columns(const CsvTable& table, Holds holds) const {
  Columns labels;
  std::set<std::size_t> named;
  for (const ColumnName& name : options_.label) {
    // If the targets have a file of their own, a column number refers to that file.
    const std::optional<std::size_t> column = table.find(name, holds != Holds::kX);
    if (!column && holds == Holds::kX) continue;
    if (!column) table.text.fail(fmt::format("\"label\": there is no column {}; {}", name.text(), columns_text(table)));
    if (!named.insert(*column).second)
      table.text.fail(fmt::format("\"label\" names {} twice", table.column_text(*column)));
    labels.push_back(*column);
  }
  return labels;
}

Columns ColumnChooser::label_columns(const CsvTable& table, Holds holds, const Columns& left) const {
  Columns labels = named_label_columns(table, holds);
  Columns earlier = earlier_targets(table);
  if (!options_.label.empty())
    return earlier.size() == labels.size() && without(earlier, labels).empty() ? earlier : labels;
  if (holds == Holds::kX) return {};
  if (!earlier.empty() && (holds == Holds::kY || without(earlier, left).empty())) return earlier;
  if (targets_.are_labels) labels = usual_label_columns(table, left);
  if (options_.columns && holds == Holds::kBoth)
    labels = without(labels, columns_headed_as_inputs(table, *options_.columns));
  if (labels.size() == 1) {
    if (left.size() > 1) log_choice_of_labels(table, labels[0], targets_.are_for_scores);
    return labels;
  }
  if (holds == Holds::kY) return left.empty() && targets_.are_for_scores ? table.columns : left;
  if (labels.size() > 1) {
    table.text.fail(fmt::format("both {} and {} may hold the labels; name one in \"label\"",
                                table.column_text(labels[0]), table.column_text(labels[1])));
  }
  if (targets_.are_required) {
    table.text.fail(fmt::format(R"(the loss needs labels: name their column in "label", or their file in "y"; {})",
                                columns_text(table)));
  }
  return {};
}

ChosenColumns ColumnChooser::choose(const CsvTable& table, Holds holds) {
  Columns ignored;
  for (std::size_t i = 0; i < options_.ignore.size(); ++i) {
    if (const auto column = table.find(options_.ignore[i], holds != Holds::kY || !of_x_)) {
      ignored.push_back(*column);
      found_ignores_.insert(i);
    }
  }
  Columns left = without(table.columns, ignored);
  // A held-out group is one that training never saw, so its name is no input.
  if (const auto groups = options_.groups ? table.find(*options_.groups, holds != Holds::kY) : std::nullopt)
    left = without(left, {*groups});
  const Columns labels = label_columns(table, holds, left);
  if (const Columns both = without(labels, without(labels, ignored)); !both.empty() && !options_.label.empty())
    table.text.fail(table.column_text(both[0]) + R"( is in both "label" and "ignore")");
  left = without(left, labels);
  if ((holds == Holds::kY ? labels : left).empty()) {
    table.text.fail(fmt::format("no column is left for the {}; {}", holds == Holds::kY ? "targets" : "inputs",
                                columns_text(table)));
  }
  return {.x = holds == Holds::kY ? Columns{} : left, .y = holds == Holds::kX ? Columns{} : labels};
}

ChosenColumns ColumnChooser::for_training(const CsvTable& table, Holds holds) {
  ChosenColumns chosen = choose(table, holds);
  if (holds != Holds::kY && options_.columns) {
    const bool wants_targets = targets_.are_for_scores && holds == Holds::kBoth && chosen.y.empty();
    ChosenColumns matched = match_with_earlier_run(table, chosen.x, *options_.columns);
    chosen.x = std::move(matched.x);
    if (wants_targets && options_.ignore.empty()) chosen.y = std::move(matched.y);
  } else {
    if (!targets_.are_for_scores) check_odd_columns(table, chosen);
    if (targets_.are_for_scores && chosen.x.size() > 1 && !options_.goes_by_position) {
      log::warning("{}: the model has no {} beside it, so the inputs go by position, from {} to {}", table.text.name(),
                   kColumnsName, table.column_text(chosen.x.front()), table.column_text(chosen.x.back()));
    }
  }
  std::vector<ColumnSource> sources;
  for (const std::size_t column : table.columns) sources.push_back(table.source_of(column));
  (holds == Holds::kY ? of_y_ : of_x_) =
      TrainingColumns{table.text.name(), table.typed_headings, std::move(sources), table.columns, chosen};
  return chosen;
}

void ColumnChooser::require_all_found() const {
  if (!options_.label.empty() && !of_y_ && (!of_x_ || of_x_->chosen.y.empty())) {
    throw InputError{R"("label" names a column of a CSV file, but the targets come from no such file)"};
  }
  for (std::size_t i = 0; i < options_.ignore.size(); ++i) {
    if (found_ignores_.contains(i)) continue;
    const std::string name = options_.ignore[i].text();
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
