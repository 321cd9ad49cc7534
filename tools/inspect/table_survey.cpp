#include "tools/inspect/table_survey.h"

#include <fmt/ranges.h>

#include "support/errors.h"
#include "support/log.h"
#include "support/text.h"
#include "tools/inspect/column_survey.h"
#include "tools/inspect/starter_unit.h"
#include "workunits/data/data_options.h"
#include "workunits/data/formats/idx.h"
#include "workunits/data/formats/npy.h"
#include "workunits/data/formats/other_formats.h"
#include "workunits/data/samples/labels.h"
#include "workunits/data/tables/table_checks.h"

namespace burro::inspect {
namespace {

class Surveyor {
 public:
  // `options` are the table's. Marks for a gap that the cells show are added to them, and to the unit.
  Surveyor(const CsvTable& table, CsvOptions& options, Json data)
      : table_{table}, options_{options}, unit_{std::move(data)} {
    read_all_columns();
    if (const std::set<std::string> gaps = likely_gaps_in(cells_); !gaps.empty()) {
      for (const std::string& gap : gaps) add_gap(gap);
      read_all_columns();
    }
    for (std::size_t place = 0; place < cells_.columns.size(); ++place) columns_.emplace_back(table, cells_, place);
    check_text(table, cells_);
    if (!options.header) check_first_row();
    choose_targets();
    unit_.samples = cells_.array.count;
  }

  TableSurvey survey() && {
    Section columns{"columns", {"number", "heading", "read_as", "missing", "values"}};
    for (const ColumnSurvey& column : columns_) {
      const std::size_t number = column.cells.column;
      const std::string role =
          std::ranges::count(targets_, number) > 0 ? take_as_target(column) : take_as_input(column);
      columns.rows.push_back({number + 1, table_.headings.empty() ? Json{} : Json(table_.typed_headings[number]), role,
                              column.cells.missing, column.values_text()});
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
    if (unit_.ignored.size() + targets_.size() >= columns_.size()) give_up("no column is left for the inputs");
    std::string starter;
    try {
      if (why_no_starter_.empty()) starter = unit_.checked_text();
    } catch (const InputError& error) {
      give_up(error.what());
    }
    return {{{overview, columns}}, starter, why_no_starter_, choice_of_targets_};
  }

 private:
  void read_all_columns() {
    FileCells wanted;
    for (const std::size_t column : table_.columns) wanted.x.columns.push_back({column});
    cells_ = read_cells(table_, std::move(wanted)).x;
  }

  void add_gap(const std::string& mark) {
    if (options_.names_as_gap(mark)) return;
    options_.gaps.push_back(lower_case(mark));
    unit_.data["missing"].push_back(mark);
  }

  void give_up(const std::string& reason) {
    if (why_no_starter_.empty()) why_no_starter_ = reason;
  }

  void check_first_row() const {
    check_header(table_, cells_);
    for (const ColumnCells& column : cells_.columns) {
      if (!table_.headings.empty() || column.word_cells != 1 || column.numbers == 0 ||
          column.row_of_first_word != table_.first_row)
        continue;
      table_.text.fail_at(
          table_.first_row,
          fmt::format(
              R"({} stands above numbers, so the row may be headings or a sample; say "header": true or "header": false)",
              excerpt(column.first_word)));
    }
  }

  void choose_targets() {
    for (const ColumnName& name : options_.label) {
      const std::optional<std::size_t> column = table_.find(name);
      if (!column) table_.text.fail("--label: there is no column " + name.text());
      targets_.push_back(*column);
    }
    const std::string reason = targets_.empty() ? guess_target() : "";
    std::vector<std::string> names;
    for (const std::size_t column : targets_) {
      names.push_back(table_.column_text(column));
      unit_.labels.push_back(table_.name_of(column));
    }
    choice_of_targets_ = listed(names) + reason;
  }

  // Returns the reason for its choice. It passes over a column that most rows lack, unless there is no other.
  std::string guess_target() {
    std::vector<const ColumnSurvey*> fit;
    for (const ColumnSurvey& column : columns_) {
      if (!column.why_no_target().empty() || column.numbers_the_rows) continue;
      fit.push_back(&column);
      const std::string heading = table_.headings.empty() ? "" : table_.headings[column.cells.column];
      if (!is_usual_label_heading(heading) || (heading == "y" && table_.by_heading.contains("x"))) continue;
      targets_.push_back(column.cells.column);
      return ", by its heading; --label names another";
    }
    if (fit.empty()) {
      give_up("no column holds classes or quantities to predict");
      return "nothing";
    }
    const auto last = std::find_if(fit.rbegin(), fit.rend(),
                                   [](const ColumnSurvey* column) { return 2 * column->cells.missing < column->rows; });
    targets_.push_back((last == fit.rend() ? fit.back() : *last)->cells.column);
    return ", only because it is the last that could be; --label names another";
  }

  std::string take_as_input(const ColumnSurvey& column) {
    const ColumnCells& cells = column.cells;
    const Json name = table_.name_of(cells.column);
    const auto ignored = [&](std::string_view reason) {
      unit_.ignored.push_back(name);
      return fmt::format("ignored: {}", reason);
    };
    if (cells.missing == column.rows) return ignored("it is empty");
    if (cells.looks_like_names() && (!column.has_many_categories() || cells.numbers > 0))
      return ignored("names or ids");
    for (std::size_t place = 0; place < columns_.size(); ++place) {
      const bool is_target = std::ranges::count(targets_, cells_.columns[place].column) > 0;
      if (is_target && is_copy(cells_, &column - columns_.data(), place))
        return ignored("it repeats what is to be predicted");
    }
    if (cells.numbers > 0 && cells.word_cells > 0) {
      const std::string mixture = fmt::format("{}, but row {} holds {}", column.has_dates() ? "dates" : "numbers",
                                              cells.row_of_first_word, excerpt(cells.first_word));
      log::warning("the draft {} {}, which has {}", column.has_strays() ? "leaves out" : "takes for categories",
                   table_.column_text(cells.column), mixture);
      if (column.has_strays()) return ignored(mixture);
    }
    if (cells.word_cells == 0)
      return column.numbers_the_rows && !counts_years(cells) ? ignored("it numbers the rows") : take_as_values(column);
    if (cells.numbers > 0 || column.has_many_categories()) unit_.categories.push_back(name);
    if (cells.numbers > 0) return "categories, of numbers and words";
    return fmt::format("{} categories", cells.words.size() + (cells.missing > 0 ? 1 : 0));
  }

  [[nodiscard]] bool counts_years(const ColumnCells& cells) const {
    const std::string heading = table_.headings.empty() ? "" : table_.headings[cells.column];
    return heading.find("year") != std::string::npos || heading.find("time") != std::string::npos || heading == "date";
  }

  std::string take_as_values(const ColumnSurvey& column) {
    const ColumnCells& cells = column.cells;
    if (column.numbers_the_rows) unit_.numbers.push_back(table_.name_of(cells.column));
    unit_.is_in_order_of_time = unit_.is_in_order_of_time || column.is_in_order_of_time || column.numbers_the_rows;
    std::string role = !column.has_dates() ? "number" : cells.is_clock == true ? "time of day" : "date";
    if (!cells.unit.empty()) role += " in " + cells.unit;
    return fmt::format("{}{}{}", role, cells.base != 0 ? " from its first" : "", cells.missing > 0 ? " and flag" : "");
  }

  std::string take_as_target(const ColumnSurvey& column) {
    std::string unfitness = column.why_no_target();
    if (unfitness.empty() && column.cells.word_cells > 0 && targets_.size() > 1)
      unfitness = "it holds words, and several targets must all be numbers";
    if (!unfitness.empty()) {
      give_up(fmt::format("{} cannot be predicted, since {}; name another with --label",
                          table_.column_text(column.cells.column), unfitness));
      return "no target: " + unfitness;
    }
    return column.has_classes() && targets_.size() == 1 ? take_as_labels(column) : "target";
  }

  // Among words, NA is taken for a gap, as R writes one, unless the other labels are codes of two letters too.
  std::string take_as_labels(const ColumnSurvey& column) {
    const ColumnCells& cells = column.cells;
    Array labels = read_cells(table_, {.y = {.columns = {{cells.column, ColumnCells::Reading::kLabels}}}}).y.array;
    empty_missing_labels(labels, classes_among(labels));
    std::set<std::string> classes;
    for (const std::string& word : labels.words) classes.insert(composed(word));
    classes.erase("");
    const bool are_codes = std::ranges::all_of(classes, [](const std::string& word) { return word.size() == 2; });
    for (const std::string& word : std::set{classes}) {
      if (!may_mark_a_gap(word) || are_codes) continue;
      add_gap(word);
      std::erase_if(classes, [&](const std::string& other) { return options_.names_as_gap(other); });
    }
    const bool count_from_zero = cells.word_cells == 0 && cells.base == 0 && cells.range.least == 0 &&
                                 cells.range.most + 1 == static_cast<double>(column.numbers.size());
    unit_.classes = count_from_zero ? column.numbers.size() : classes.size();
    unit_.takes_labels_as_names =
        !count_from_zero && (cells.numbers > 0 || std::ranges::any_of(classes, may_mark_a_gap));
    return fmt::format("label, of {} classes", unit_.classes);
  }

  const CsvTable& table_;
  CsvOptions& options_;
  StarterUnit unit_;
  Cells cells_;
  std::vector<ColumnSurvey> columns_;
  std::vector<std::size_t> targets_;
  std::string choice_of_targets_;
  std::string why_no_starter_;
};

}  // namespace

TableSurvey survey_table(const std::filesystem::path& path, const TableHints& hints) {
  constexpr std::string_view kNoTable = "it is no unit in UTF-8, no table, and no checkpoint, result or model";
  Json data = hints.dialect.keys();
  data["x"] = path.string();
  Json with_labels = data;
  with_labels["label"] = hints.labels;
  CsvOptions options = DataOptions::parse(with_labels).csv;
  InputFile file{path, path.string()};
  if (is_idx(file) || is_npy(file)) file.fail(fmt::format("{}. To see an array, show a unit that names it", kNoTable));
  if (file.peek(4).starts_with(std::string_view{"\xff\xfe{\0", 4})) file.fail(kNoTable);
  refuse_other_formats(file);
  const CsvTable table{file, options};
  if (table.columns.size() < 2) file.fail(fmt::format("{}. If it is a table, give its --separator", kNoTable));
  return Surveyor{table, options, std::move(data)}.survey();
}

}  // namespace burro::inspect
