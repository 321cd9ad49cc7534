#include "workunits/data/csv_values.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "support/text.h"
#include "workunits/data/csv_numbers.h"

namespace burro {
namespace {

using Reading = ColumnCells::Reading;

// A file has one decimal mark, so a cell such as "1,234" is ambiguous until another cell shows that mark.
class ColumnReader {
 public:
  explicit ColumnReader(const CsvTable& table) : table_{table} {}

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

  // The cells must stay in their place until finish().
  void add_sample(const CsvRow& row, Cells& cells) {
    if (cells.columns.empty()) return;
    for (ColumnCells& column : cells.columns) {
      if (column.column >= row.written) {
        fail(row, column.column,
             fmt::format("is absent, as the row has only {} of {} cells", row.written, table_.width));
      }
      cells.array.floats.push_back(value_of(row, column, cells.array.floats));
      if (column.reading == Reading::kLabels) cells.array.words.emplace_back(row.cell(column.column));
    }
    cells.array.rows.push_back(row.number);
    ++cells.array.count;
  }

  void finish() {
    if (row_of_totals_ != 0)
      table_.text.fail_at(row_of_totals_,
                          "this looks like a row of totals; remove it, or if it is a sample, move it up");
    if (doubts_.empty()) return;
    if (doubtful_row_ != 0) {
      table_.text.fail_at(doubtful_row_,
                          fmt::format("{} may have a decimal mark or a thousands separator, and no other cell shows "
                                      "which; save the file with commas between cells and no thousands separators",
                                      excerpt(doubtful_cell_)));
    }
    settle('.');
  }

 private:
  struct Doubt {
    std::vector<float>* values;
    std::size_t index;  // of the value as read with a decimal point
    ColumnCells* column;
    double with_point;
    double with_comma;
  };

  // The value will be the next of `values`.
  float value_of(const CsvRow& row, ColumnCells& column, std::vector<float>& values) {
    const std::string_view cell = row.cell(column.column);
    const std::size_t earlier_doubts = doubts_.size();
    const std::optional<double> number =
        column.reading == Reading::kWords ? std::nullopt : number_in(cell, column, values);
    if (doubts_.size() > earlier_doubts) note_doubt(row, cell);
    if (number && std::isfinite(static_cast<float>(*number))) {
      if (++column.numbers == 1 && column.reading == Reading::kRebased) column.base = *number;
      const double value = *number - column.base;
      column.counts_rows = column.counts_rows && (column.numbers == 1 || value == column.range.most + 1);
      if (doubts_.size() <= earlier_doubts) column.range.add(value);
      return static_cast<float>(value);
    }
    if (column.reading == Reading::kLabels) return NAN;
    if (is_missing(cell) && column.reading != Reading::kAllNumbers) {
      ++column.missing;
      return NAN;
    }
    if (column.reading != Reading::kWords && (column.reading != Reading::kAsFound || is_number(cell)))
      refuse_cell(row, column.column);
    return index_of_word(row, column);
  }

  static float index_of_word(const CsvRow& row, ColumnCells& column) {
    const std::string& cell = row.cells[column.column];
    if (++column.word_cells == 1) {
      column.first_word = cell;
      column.row_of_first_word = row.number;
    }
    auto found = column.words.find(cell);
    if (found == column.words.end()) {
      if (column.words.size() > kMaxCategories) return kMaxCategories;
      found = column.words.emplace(composed(cell), column.words.size()).first;
    }
    return static_cast<float>(found->second);
  }

  // Returns nothing if the cell is no number with the file's decimal mark.
  std::optional<double> number_in(std::string_view cell, ColumnCells& column, std::vector<float>& values) {
    // Most cells of a large file are pixels, which parse faster as integers.
    std::uint16_t whole = 0;
    if (const auto [end, error] = std::from_chars(cell.data(), cell.data() + cell.size(), whole);
        error == std::errc{} && end == cell.data() + cell.size()) {
      return whole;
    }
    std::optional<double> number = read_number(cell, mark_ == 0 ? '.' : mark_);
    if (mark_ == 0 && std::any_of(cell.begin(), cell.end(), [](char c) { return c == '.' || c == ','; })) {
      const std::optional<double> with_comma = read_number(cell, ',');
      if (number && with_comma) {
        doubts_.push_back({&values, values.size(), &column, *number, *with_comma});
      } else if (number) {
        settle('.');
      } else if (with_comma) {
        settle(',');
        number = with_comma;
      }
    }
    return number;
  }

  // Fixes the decimal mark, which gives the ambiguous cells their values.
  void settle(char mark) {
    mark_ = mark;
    for (const Doubt& doubt : doubts_) {
      const double value = (mark == ',' ? doubt.with_comma : doubt.with_point) - doubt.column->base;
      (*doubt.values)[doubt.index] = static_cast<float>(value);
      doubt.column->range.add(value);
    }
    doubts_ = {};
  }

  // A point is a decimal point, except in a file with semicolons, whose locale may use points to group thousands.
  void note_doubt(const CsvRow& row, std::string_view cell) {
    if (doubtful_row_ != 0 || cell.find_first_of(table_.text.separator() == ';' ? ".," : ",") == std::string::npos) {
      return;
    }
    doubtful_row_ = row.number;
    doubtful_cell_ = cell;
  }

  [[noreturn]] void refuse_cell(const CsvRow& row, std::size_t column) const {
    const std::string_view cell = row.cell(column);
    std::string cause = "which is not a number";
    if (cell.empty()) fail(row, column, "is empty; fill it in, or remove the row");
    if (read_number(cell, mark_ == ',' ? ',' : '.')) {
      cause = "which is not finite in fp32";
    } else if (is_number(cell)) {
      cause = fmt::format("but earlier cells have a decimal {}", mark_ == ',' ? "comma" : "point");
    } else if (row.number == table_.first_row) {
      cause += R"(; name a column of labels in "label", and one to leave out in "ignore")";
      if (table_.headings.empty()) cause += R"(; if this row is the header, say "header": true)";
    }
    fail(row, column, fmt::format("holds {}, {}", excerpt(cell), cause));
  }

  [[noreturn]] void fail(const CsvRow& row, std::size_t column, std::string_view cause) const {
    table_.text.fail_at(row.number, fmt::format("{} {}", table_.column_text(column), cause));
  }

  const CsvTable& table_;
  char mark_ = 0;  // the decimal mark, or 0 until a cell shows it
  std::vector<Doubt> doubts_;
  std::uint32_t doubtful_row_ = 0;
  std::string doubtful_cell_;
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

FileCells read_cells(const CsvTable& table, FileCells wanted) {
  ColumnReader reader{table};
  table.text.for_each_row([&](const CsvRow& row) {
    if (row.number < table.first_row) return;
    reader.check_row(row);
    reader.add_sample(row, wanted.x);
    reader.add_sample(row, wanted.y);
  });
  reader.finish();
  for (auto& [array, columns] :
       {std::tie(wanted.x.array, wanted.x.columns), std::tie(wanted.y.array, wanted.y.columns)}) {
    array.file = table.text.name();
    if (columns.size() != 1) array.extents = {columns.size()};
    for (const ColumnCells& column : columns) {
      array.value_names.push_back(table.column_text(column.column));
      array.ranges.push_back(column.range);
      if (!table.headings.empty()) array.headings.push_back(table.typed_headings[column.column]);
    }
  }
  return wanted;
}

}  // namespace burro
