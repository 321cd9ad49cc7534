#include "workunits/data/csv_values.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>

#include "support/text.h"
#include "workunits/data/csv_numbers.h"

namespace burro {
namespace {

// A file has one decimal mark, so a cell such as "1,234" is ambiguous until another cell shows that mark.
class ColumnReader {
 public:
  explicit ColumnReader(const CsvTable& table) : table_{table} {}

  [[nodiscard]] Array begin_array(std::size_t columns) const {
    return {.file = table_.text.name(), .extents = columns == 1 ? Extents{} : Extents{columns}};
  }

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

  void add_sample(const CsvRow& row, const std::vector<std::size_t>& columns, bool may_be_word, Array& array) {
    if (columns.empty()) return;
    for (const std::size_t column : columns) {
      const std::string_view cell = row.cell(column);
      if (cell.empty()) fail(row, column, "is empty; fill it in, or remove the row");
      append_number(cell, array.floats);
      if (!doubts_.empty()) note_doubt(row, cell);
      if (may_be_word) {
        array.words.emplace_back(cell);
      } else if (!std::isfinite(array.floats.back())) {
        refuse_cell(row, column);
      }
    }
    array.rows.push_back(row.number);
    ++array.count;
  }

  void finish() {
    if (row_of_totals_ != 0) table_.text.fail_at(row_of_totals_, "this looks like a row of totals; remove it");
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
    float with_comma;
  };

  // Appends NaN if the cell is no number with the file's decimal mark. `values` must live until finish().
  void append_number(std::string_view cell, std::vector<float>& values) {
    // Most cells of a large file are pixels, which parse faster as integers.
    std::uint16_t whole = 0;
    if (const auto [end, error] = std::from_chars(cell.data(), cell.data() + cell.size(), whole);
        error == std::errc{} && end == cell.data() + cell.size()) {
      values.push_back(whole);
      return;
    }
    std::optional<float> number = read_number(cell, mark_ == 0 ? '.' : mark_);
    if (mark_ == 0 && std::any_of(cell.begin(), cell.end(), [](char c) { return c == '.' || c == ','; })) {
      const std::optional<float> with_comma = read_number(cell, ',');
      if (number && with_comma) {
        doubts_.push_back({&values, values.size(), *with_comma});
      } else if (number) {
        settle('.');
      } else if (with_comma) {
        settle(',');
        number = with_comma;
      }
    }
    values.push_back(number.value_or(std::numeric_limits<float>::quiet_NaN()));
  }

  // Fixes the decimal mark, which gives the ambiguous cells their values.
  void settle(char mark) {
    mark_ = mark;
    if (mark == ',') {
      for (const Doubt& doubt : doubts_) (*doubt.values)[doubt.index] = doubt.with_comma;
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

FileArrays read_columns(const CsvTable& table, const ChosenColumns& columns, bool are_labels) {
  ColumnReader reader{table};
  Array x = reader.begin_array(columns.x.size());
  Array y = reader.begin_array(columns.y.size());
  table.text.for_each_row([&](const CsvRow& row) {
    if (row.number < table.first_row) return;
    reader.check_row(row);
    reader.add_sample(row, columns.x, /*may_be_word=*/false, x);
    reader.add_sample(row, columns.y, are_labels && columns.y.size() == 1, y);
  });
  reader.finish();
  FileArrays arrays;
  if (x.count > 0) arrays.x = std::move(x);
  if (y.count > 0) arrays.y = std::move(y);
  return arrays;
}

}  // namespace burro
