#include "tools/inspect/table_survey.h"

#include <fmt/ranges.h>

#include <set>

#include "support/errors.h"
#include "support/log.h"
#include "support/text.h"
#include "tools/inspect/starter_unit.h"
#include "workunits/data/data_files.h"
#include "workunits/data/idx.h"
#include "workunits/data/labels.h"
#include "workunits/data/npy.h"
#include "workunits/data/table_encoding.h"
#include "workunits/data/value_checks.h"

namespace burro::inspect {
namespace {

constexpr std::size_t kFewValues = 20;

// The distinct numbers of a column, but no more than it takes to see that they are not few.
std::set<float> distinct_numbers(const Cells& cells, std::size_t place) {
  std::set<float> numbers;
  for (std::size_t at = place; at < cells.array.floats.size() && numbers.size() <= kFewValues;
       at += cells.columns.size()) {
    if (!std::isnan(cells.array.floats[at])) numbers.insert(cells.array.floats[at]);
  }
  return numbers;
}

std::string values_text(const ColumnCells& column) {
  constexpr std::size_t kShownWords = 4;
  std::vector<std::string> parts;
  if (column.numbers > 0 && !column.looks_like_names())
    parts.push_back(fmt::format("{:.6g} to {:.6g}", column.range.least, column.range.most));
  for (const auto& [word, index] : column.words) parts.push_back(excerpt(word));
  return listed(parts, column.looks_like_names() ? 1 : kShownWords);
}

class Surveyor {
 public:
  Surveyor(const CsvTable& table, const CsvOptions& options, StarterUnit unit) : table_{table}, unit_{std::move(unit)} {
    FileCells wanted;
    for (const std::size_t column : table.columns) wanted.x.columns.push_back({column});
    cells_ = read_cells(table, std::move(wanted)).x;
    if (!options.header) check_header(table, cells_);
    choose_targets(options);
    unit_.samples = cells_.array.count;
  }

  TableSurvey survey() && {
    Section columns{"columns", {"number", "heading", "read_as", "missing", "values"}};
    for (std::size_t place = 0; const ColumnCells& column : cells_.columns) {
      const bool is_target = std::count(targets_.begin(), targets_.end(), column.column) > 0;
      const std::string role = is_target ? take_as_target(place) : take_as_input(place);
      columns.rows.push_back({column.column + 1,
                              table_.headings.empty() ? Json{} : Json(table_.typed_headings[column.column]), role,
                              column.missing, values_text(column)});
      ++place;
    }
    const char separator = table_.text.separator();
    const Section overview = facts("table", {{"rows", cells_.array.count},
                                             {"columns", table_.width},
                                             {"separator", separator == '\t'  ? "tab"
                                                           : separator == ' ' ? "space"
                                                                              : std::string{separator}},
                                             {"header", !table_.headings.empty()},
                                             {"first_sample_in_row", table_.first_row},
                                             {"to_predict", choice_of_targets_}});
    return {{{overview, columns}}, unit_.text(), choice_of_targets_};
  }

 private:
  void choose_targets(const CsvOptions& options) {
    for (const ColumnName& name : options.label) {
      const std::optional<std::size_t> column = table_.find(name);
      if (!column) table_.text.fail("--label: there is no column " + excerpt(name.heading));
      targets_.push_back(*column);
    }
    std::string reason;
    for (std::size_t i = 0; i < table_.headings.size() && targets_.empty(); ++i) {
      if (!is_usual_label_heading(table_.headings[i]) || (table_.headings[i] == "y" && table_.by_heading.contains("x")))
        continue;
      targets_.push_back(i);
      reason = ", by its heading; --label names another";
    }
    if (targets_.empty()) {
      const auto last = std::find_if(cells_.columns.rbegin(), cells_.columns.rend() - 1,
                                     [](const ColumnCells& column) { return !column.looks_like_names(); });
      targets_.push_back(last->column);
      reason = ", only because it is the last that could be; --label names another";
    }
    std::vector<std::string> names;
    for (const std::size_t column : targets_) {
      names.push_back(table_.column_text(column));
      unit_.labels.push_back(table_.name_of(column));
    }
    choice_of_targets_ = listed(names) + reason;
  }

  std::string take_as_input(std::size_t place) {
    const ColumnCells& column = cells_.columns[place];
    const auto ignored = [&](std::string_view reason) {
      unit_.ignored.push_back(table_.name_of(column.column));
      return fmt::format("ignored: {}", reason);
    };
    if (column.looks_like_names()) return ignored("names or ids");
    if (looks_like_row_numbers(table_, column)) return ignored("it numbers the rows");
    if (column.missing == cells_.array.count) return ignored("it is empty");
    if (column.word_cells > 0 && column.numbers > 0) {
      if (distinct_numbers(cells_, place).size() > kFewValues)
        return ignored(
            fmt::format("numbers, but row {} holds {}", column.row_of_first_word, excerpt(column.first_word)));
      unit_.categories.push_back(table_.name_of(column.column));
      return "categories, of numbers and words";
    }
    if (column.word_cells > 0) return fmt::format("{} categories", column.words.size() + (column.missing > 0 ? 1 : 0));
    const bool needs_base = is_too_fine_for_fp32(column.range);
    if (needs_base) unit_.rebased.push_back(table_.name_of(column.column));
    return fmt::format("number{}{}", needs_base ? " from its first" : "", column.missing > 0 ? " and flag" : "");
  }

  std::string take_as_target(std::size_t place) {
    ColumnCells& column = cells_.columns[place];
    const std::set<float> numbers = column.word_cells == 0 ? distinct_numbers(cells_, place) : std::set<float>{};
    const bool are_whole =
        std::all_of(numbers.begin(), numbers.end(), [](float number) { return number == std::floor(number); });
    const bool are_classes =
        column.word_cells > 0 || (are_whole && numbers.size() <= kFewValues && 2 * numbers.size() <= column.numbers);
    if (column.word_cells > 0 && (targets_.size() > 1 || column.looks_like_names()))
      log::warning("{} holds words that are no classes to predict; name another column with --label",
                   table_.column_text(column.column));
    if (!are_classes || targets_.size() > 1) return "target";
    // Among words, only the reading of labels can tell an empty cell from NA.
    FileCells wanted{.y = {.columns = {{column.column, ColumnCells::Reading::kLabels}}}};
    Array labels = read_cells(table_, std::move(wanted)).y.array;
    empty_missing_labels(labels, classes_among(labels));
    column.missing = std::count(labels.words.begin(), labels.words.end(), "");
    std::set<std::string> spellings{labels.words.begin(), labels.words.end()};
    spellings.erase("");
    std::set<std::string> classes;
    for (const std::string& word : spellings) classes.insert(composed(word));
    const bool count_from_zero = column.word_cells == 0 && column.range.least == 0 &&
                                 column.range.most + 1 == static_cast<double>(numbers.size());
    unit_.classes = count_from_zero ? numbers.size() : classes.size();
    unit_.takes_labels_as_names = !count_from_zero && (column.numbers > 0 || classes.size() < spellings.size());
    return fmt::format("label, of {} classes", unit_.classes);
  }

  const CsvTable& table_;
  StarterUnit unit_;
  Cells cells_;
  std::vector<std::size_t> targets_;
  std::string choice_of_targets_;
};

}  // namespace

TableSurvey survey_table(const std::filesystem::path& path, const TableHints& hints) {
  constexpr std::string_view kNoTable = "it is no unit in UTF-8, no table, and no checkpoint, result or model";
  Json data{{"x", path.string()}};
  if (hints.header) data["header"] = *hints.header;
  if (!hints.separator.empty()) data["separator"] = hints.separator;
  StarterUnit unit{.data = data};
  data["label"] = hints.labels;
  const CsvOptions options = DataOptions::parse(data).csv;
  InputFile file{path, path.string()};
  if (is_idx(file) || is_npy(file)) file.fail(fmt::format("{}. To see an array, show a unit that names it", kNoTable));
  if (file.peek(4).starts_with(std::string_view{"\xff\xfe{\0", 4})) file.fail(kNoTable);
  refuse_other_formats(file);
  const CsvTable table{file, options};
  if (table.columns.size() < 2) file.fail(fmt::format("{}. If it is a table, give its --separator", kNoTable));
  return Surveyor{table, options, std::move(unit)}.survey();
}

}  // namespace burro::inspect
