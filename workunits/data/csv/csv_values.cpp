#include "workunits/data/csv/csv_values.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "support/text.h"
#include "workunits/data/cells/numbers.h"
#include "workunits/data/cells/text_encoding.h"
#include "workunits/data/csv/column_kinds.h"
#include "workunits/data/csv/date_column.h"
#include "workunits/data/csv/decimal_mark.h"

namespace burro {
namespace {

using Reading = ColumnCells::Reading;
using CellKind = ColumnCells::Kind;

// One pass through a table's rows.
class ColumnReader {
 public:
  ColumnReader(const CsvTable& table, FileCells wanted) : table_{table}, cells_{std::move(wanted)}, mark_{table.text} {
    table.text.for_each_row([&](const CsvRow& row) {
      if (row.number < table.first_row) return;
      check_row(row);
      add_sample(row, cells_.x);
      add_sample(row, cells_.y);
    });
  }

  [[nodiscard]] const std::vector<ColumnCells>& inputs() const { return cells_.x.columns; }

  FileCells finish() && {
    if (row_of_totals_ != 0)
      table_.text.fail_at(row_of_totals_,
                          "this looks like a row of totals; remove it, or if it is a sample, move it up");
    mark_.finish();
    for (ColumnCells& column : cells_.x.columns) {
      if (dates_.contains(column.column)) dates_[column.column].finish(table_, column);
    }
    describe(cells_.x);
    describe(cells_.y);
    return std::move(cells_);
  }

 private:
  void check_row(const CsvRow& row) {
    if (row.cells.size() > table_.width) {
      table_.text.fail_at(
          row.number, fmt::format("there are {} cells, but the table has {} columns", row.cells.size(), table_.width));
    }
    for (const std::size_t column : table_.empty_columns) {
      if (!row.cell(column).empty()) fail(row, column, "is filled, but is empty in the rows above");
    }
    const std::string first = lower_case(row.cell(table_.empty_columns.empty() ? 0 : table_.columns.front()));
    const bool says_total = first == "total" || first == "totals" || first == "grand total" || first == "sum";
    if (says_total) ++totals_;
    row_of_totals_ = says_total && totals_ == 1 ? row.number : 0;
  }

  void add_sample(const CsvRow& row, Cells& cells) {
    if (cells.columns.empty()) return;
    for (ColumnCells& column : cells.columns) {
      if (column.column >= row.written)
        fail(row, column.column,
             fmt::format("is absent, as the row has only {} of {} cells", row.written, table_.width));
      const std::string_view cell = row.cell(column.column);
      const bool is_gap = table_.options.names_as_gap(cell);
      cells.array.floats.push_back(is_gap ? gap_in(row, column) : value_of(row, column, cells.array.floats));
      if (column.reading == Reading::kLabels) cells.array.words.emplace_back(is_gap ? "" : cell);
    }
    cells.array.rows.push_back(row.number);
    ++cells.array.count;
  }

  // The value will be the next of `values`.
  float value_of(const CsvRow& row, ColumnCells& column, std::vector<float>& values) {
    const std::string_view cell = row.cell(column.column);
    const bool takes_values = column.reading != Reading::kWords && column.kind != CellKind::kWords;
    if (column.kind == CellKind::kDates) {
      if (dates_[column.column].add(row, column)) {
        ++column.numbers;
        return 0;
      }
    } else if (const auto number = takes_values ? number_in(row, column, values) : std::nullopt;
               number && std::isfinite(static_cast<float>(number->value))) {
      if (++column.numbers == 1 && column.is_rebased) column.base = number->value;
      const double value = number->value - column.base;
      column.counts_rows = column.counts_rows && (column.numbers == 1 || value == column.range.most + 1);
      column.truths += cell.ends_with('e') || cell.ends_with('E') ? 1 : 0;
      if (!number->is_in_doubt) column.range.add(value);
      return static_cast<float>(value);
    }
    return word_or_gap(row, column, takes_values);
  }

  float word_or_gap(const CsvRow& row, ColumnCells& column, bool takes_values) {
    if (column.reading == Reading::kLabels) return NAN;
    const std::string_view cell = row.cell(column.column);
    const bool takes_marks = takes_values || !(table_.options.is_typed || column.has_marks_as_words);
    const bool is_mark =
        takes_values && column.kind != CellKind::kBareNumbers ? is_missing_value(cell) : is_missing(cell);
    if (cell.empty() || (is_mark && takes_marks)) return gap_in(row, column);
    if (column.reading != Reading::kWords && column.reading != Reading::kAsFound) refuse_cell(row, column);
    return index_of_word(row, column);
  }

  float gap_in(const CsvRow& row, ColumnCells& column) const {
    if (column.reading == Reading::kAllNumbers) {
      const std::string_view cell = row.cell(column.column);
      fail(row, column.column,
           (cell.empty() ? "is empty" : "holds " + excerpt(cell)) + "; fill it in, or remove the row");
    }
    ++column.missing;
    return NAN;
  }

  // All amounts of a column have one unit. A bare number may stand among money, but among percentages only 0 is clear.
  std::optional<DecimalMark::Number> number_in(const CsvRow& row, ColumnCells& column, std::vector<float>& values) {
    const std::string_view cell = row.cell(column.column);
    const bool has_percentages = with_percentages_.contains(column.column);
    const auto bare = mark_.read(cell, row.number, {&values, &column});
    if (bare && has_percentages && bare->value != 0 && !bare->is_in_doubt) return std::nullopt;
    if (bare || column.kind != CellKind::kNumbers) return bare;
    const std::optional<Amount> amount = read_amount(cell);
    if (!amount && !column.unit.empty() && column.unit != "%" && cell.ends_with(column.unit))
      return mark_.read(trimmed(cell.substr(0, cell.size() - column.unit.size())), row.number, {&values, &column});
    if (!amount || (!amount->unit.empty() && !column.unit.empty() && amount->unit != column.unit)) return std::nullopt;
    const bool is_percentage = amount->unit == "%";
    if (is_percentage && !has_percentages) {
      if (column.range.magnitude() != 0) return std::nullopt;
      with_percentages_.insert(column.column);
    }
    if (!amount->unit.empty()) column.unit = amount->unit;
    return mark_.read(amount->number, row.number,
                      {&values, &column, (amount->is_negative ? -1.0 : 1.0) * (is_percentage ? 100 : 1)});
  }

  float index_of_word(const CsvRow& row, ColumnCells& column) const {
    const std::string& cell = row.cells[column.column];
    if (++column.word_cells == 1) {
      column.first_word = cell;
      column.row_of_first_word = row.number;
      column.fault_of_first_word = fault_of(cell, column);
    }
    auto found = column.words.find(cell);
    if (found == column.words.end()) {
      if (column.words.size() > kMaxCategories) return kMaxCategories;
      found = column.words.emplace(composed(cell), column.words.size()).first;
    }
    return static_cast<float>(found->second);
  }

  [[nodiscard]] std::string fault_of(std::string_view cell, const ColumnCells& column) const {
    if (!is_utf8(cell)) return fmt::format("which is not in UTF-8; {}", kNameTheEncoding);
    const std::string if_gap = fmt::format(R"(; if it marks a gap, say "missing": {})", excerpt(cell));
    if (column.kind == CellKind::kDates)
      return read_moment(cell) ? "which is not written like the column's other dates" : "which is not a date" + if_gap;
    const std::optional<double> number = read_number(cell, mark_.mark());
    if (number && !std::isfinite(static_cast<float>(*number))) return "which is not finite in fp32" + if_gap;
    if (number || read_amount(cell))
      return column.unit.empty() ? "but the cells above are bare numbers" : "but the column is in " + column.unit;
    if (is_number(cell))
      return fmt::format("but earlier cells have a decimal {}", mark_.mark() == ',' ? "comma" : "point");
    return "which is not a number" + if_gap;
  }

  [[noreturn]] void refuse_cell(const CsvRow& row, const ColumnCells& column) const {
    const std::string_view cell = row.cell(column.column);
    std::string cause = fault_of(cell, column);
    if (row.number == table_.first_row && column.reading == Reading::kAllNumbers)
      cause += R"(; name a column of labels in "label", and one to leave out in "ignore")";
    if (row.number == table_.first_row && table_.headings.empty())
      cause += R"(; if this row is the header, say "header": true)";
    fail(row, column.column, fmt::format("holds {}, {}", excerpt(cell), cause));
  }

  [[noreturn]] void fail(const CsvRow& row, std::size_t column, std::string_view cause) const {
    table_.text.fail_at(row.number, fmt::format("{} {}", table_.column_text(column), cause));
  }

  void describe(Cells& cells) const {
    Array& array = cells.array;
    array.file = table_.text.name();
    if (cells.columns.size() != 1) array.extents = {cells.columns.size()};
    for (const ColumnCells& column : cells.columns) {
      array.value_names.push_back(table_.column_text(column.column));
      array.ranges.push_back(column.range);
      if (!table_.headings.empty()) array.headings.push_back(table_.typed_headings[column.column]);
    }
  }

  const CsvTable& table_;
  FileCells cells_;
  DecimalMark mark_;
  std::map<std::size_t, DateColumn> dates_;
  std::set<std::size_t> with_percentages_;  // the columns that have had one in this file
  std::uint32_t totals_ = 0;
  std::uint32_t row_of_totals_ = 0;  // the last row read, if no other begins with a word like "total"
};

}  // namespace

bool ColumnCells::looks_like_names() const {
  constexpr std::size_t kMostUsualCategories = 1000;
  constexpr std::size_t kEnoughIfAllDiffer = 5;
  constexpr std::size_t kEnough = 10;
  return words.size() > kMostUsualCategories || (words.size() >= kEnough && 2 * words.size() > word_cells) ||
         (words.size() >= kEnoughIfAllDiffer && words.size() == word_cells);
}

// A column is revised at most twice: for its kind, and for its base.
FileCells read_cells(const CsvTable& table, FileCells wanted) {
  while (true) {
    ColumnReader reader{table, wanted};
    bool is_revised = false;
    for (std::size_t i = 0; i < wanted.x.columns.size() && !table.options.edition.is_first; ++i)
      is_revised = revise_reading(reader.inputs()[i], wanted.x.columns[i]) || is_revised;
    if (!is_revised) return std::move(reader).finish();
  }
}

}  // namespace burro
