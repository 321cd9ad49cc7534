#include "workunits/data/csv/csv_header.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "support/log.h"
#include "workunits/data/cells/numbers.h"
#include "workunits/data/csv/csv_table.h"

namespace burro {
namespace {

constexpr std::string_view kSayWhich = R"(say "header": true or "header": false)";

bool is_whole(std::string_view cell) { return cell.find_first_not_of("-0123456789") == std::string_view::npos; }

// A cell that is no number gives NaN.
std::vector<double> numbers_in(const CsvRow& row, const std::vector<std::size_t>& columns) {
  std::vector<double> numbers;
  for (const std::size_t column : columns) {
    const std::string_view cell = row.cell(column);
    numbers.push_back(read_number(cell, cell.find('.') == std::string_view::npos ? ',' : '.').value_or(NAN));
  }
  return numbers;
}

bool have_even_steps(const std::vector<double>& numbers) {
  const double step = numbers[1] - numbers[0];
  const auto is_off = [&](double a, double b) { return !(std::abs(b - a - step) < 1e-6 * std::abs(step)); };
  return std::ranges::adjacent_find(numbers, is_off) == numbers.end();
}

bool are_years(const std::vector<double>& numbers) {
  return std::ranges::all_of(numbers,
                             [](double year) { return year >= 1800 && year <= 2100 && year == std::floor(year); });
}

// Two must be neighbours. Three or more may be up to ten years apart.
bool are_years_in_order(const std::vector<double>& numbers) {
  const double direction = numbers[1] > numbers[0] ? 1 : -1;
  const double most = numbers.size() == 2 ? 1 : 10;
  const auto is_off = [&](double a, double b) { return direction * (b - a) < 1 || direction * (b - a) > most; };
  return are_years(numbers) && std::ranges::adjacent_find(numbers, is_off) == numbers.end();
}

// Finds the header by comparing the top rows with the width and the numeric columns that most rows have.
class HeaderFinder {
 public:
  HeaderFinder(const CsvText& text, std::span<const CsvRow> rows, const CsvOptions& options)
      : text_{text}, rows_{rows}, options_{options} {
    for (const auto* names :
         {&options.label, &options.ignore, &options.categories, &options.rebase, &options.numbers}) {
      for (const ColumnName& name : *names) known_.insert(comparable_heading(name.heading));
    }
    if (options.groups) known_.insert(comparable_heading(options.groups->heading));
    for (std::size_t i = 0; options.columns && i < options.columns->inputs.size(); ++i)
      known_.insert(comparable_heading(options.columns->inputs[i].source.heading));
    known_.erase("");
    std::map<std::size_t, std::size_t> votes;
    // Only the later half of the rows votes, since titles stand at the top.
    for (const CsvRow& row : rows.subspan(rows.size() / 2)) {
      if (++votes[row.cells.size()] >= votes[width_]) width_ = row.cells.size();
    }
    find_numeric_columns();
    // Dates and amounts may also be headings, so they count only in a table without bare numbers.
    if (numeric_.empty() && !options.edition.is_first) {
      is_numeric_ = is_value;
      find_numeric_columns();
    }
  }

  [[nodiscard]] std::size_t width() const { return width_; }

  // Returns the index of the header among the rows, if there is one.
  [[nodiscard]] std::optional<std::size_t> header() const {
    if (options_.header == false) return std::nullopt;
    std::optional<std::size_t> widest;
    std::size_t top = 0;
    for (; top < rows_.size(); ++top) {
      const CsvRow& row = rows_[top];
      if (row.cells.size() < width_) continue;
      if (has_known_heading(row) && (!has_number(row) || is_unlike_the_rest(top))) return top;
      if (has_number(row) || numeric_.empty()) break;
      if (!widest || filled(row) > filled(rows_[*widest])) widest = top;
    }
    if (widest || top == rows_.size()) return widest;
    if (top > 0) refuse_short_header(rows_[top - 1]);
    if (options_.header == true || has_counted_headings(top)) return top;
    if (!options_.edition.is_first && has_numbers_for_headings(top)) return top;
    return std::nullopt;
  }

  // Returns the index of the first row that is no title, for a file without a header.
  [[nodiscard]] std::size_t first_sample() const {
    std::size_t top = 0;
    while (rows_[top].cells.size() < width_ && !has_number(rows_[top])) ++top;
    return top;
  }

  // Whether the row may be a sample that lacks all its numbers.
  [[nodiscard]] bool has_only_gaps(const CsvRow& row) const {
    return !numeric_.empty() && row.written >= width_ && !has_known_heading(row) &&
           std::all_of(numeric_.begin(), numeric_.end(), [&](std::size_t i) { return is_missing(row.cell(i)); });
  }

  [[nodiscard]] bool has_marked_gap(const CsvRow& row) const {
    return std::any_of(numeric_.begin(), numeric_.end(), [&](std::size_t i) { return !row.cell(i).empty(); });
  }

 private:
  void find_numeric_columns() {
    std::vector<int> balance;
    for (const CsvRow& row : rows_.subspan(rows_.size() / 2)) {
      balance.resize(std::max(balance.size(), row.cells.size()));
      for (std::size_t i = 0; i < row.cells.size(); ++i) {
        if (!row.cells[i].empty()) balance[i] += is_numeric_(row.cells[i]) ? 1 : -1;
      }
    }
    for (std::size_t i = 0; i < balance.size(); ++i) {
      if (balance[i] > 0 || (balance[i] == 0 && is_numeric_(rows_.back().cell(i)))) numeric_.push_back(i);
    }
  }

  static std::size_t filled(const CsvRow& row) {
    return row.cells.size() - std::count(row.cells.begin(), row.cells.end(), "");
  }

  [[nodiscard]] bool has_number(const CsvRow& row) const {
    return std::any_of(numeric_.begin(), numeric_.end(), [&](std::size_t i) { return is_numeric_(row.cell(i)); });
  }

  [[nodiscard]] bool is_known_heading(std::string_view cell) const {
    if (is_number(cell)) return false;
    return (cell.size() > 1 && is_usual_label_heading(cell)) ||  // "y" is as likely to be a label
           known_.contains(comparable_heading(cell));
  }

  [[nodiscard]] bool has_known_heading(const CsvRow& row) const {
    return std::any_of(row.cells.begin(), row.cells.end(), [&](const auto& cell) { return is_known_heading(cell); }) &&
           (!numeric_.empty() || is_unlike_the_rest(&row - rows_.data()));
  }

  // A word that comes again in its column is a label, such as "target" beside "clutter".
  [[nodiscard]] bool is_unlike_the_rest(std::size_t top) const {
    const CsvRow& row = rows_[top];
    for (std::size_t i = 0; i < row.cells.size(); ++i) {
      const auto repeats = [&](const CsvRow& other) { return other.cell(i) == row.cells[i]; };
      if (is_known_heading(row.cells[i]) && std::none_of(&rows_[top] + 1, rows_.data() + rows_.size(), repeats)) {
        return true;
      }
    }
    return false;
  }

  // pandas heads columns without names 0, 1, 2, ...
  [[nodiscard]] bool has_counted_headings(std::size_t top) const {
    if (is_numeric_ != is_number) return false;
    const CsvRow& row = rows_[top];
    std::size_t counted = 0;
    bool is_sure = false;
    for (const std::size_t i : numeric_) {
      if (!is_number(row.cell(i))) {
        if (row.cell(i).empty() && i != 0) return false;
        is_sure = true;
      } else if (row.cell(i) != std::to_string(counted++)) {
        return false;
      }
    }
    const bool has_index = row.cells[0].empty() && is_sure;
    if (has_index && (counted > 2 || (top + 1 < rows_.size() && rows_[top + 1].cell(0) == "0"))) return true;
    const auto has_fraction = [&](const CsvRow& other) { return !is_whole(other.cell(numeric_[0])); };
    if (counted > 2 || (counted == 2 && std::all_of(&rows_[top] + 1, rows_.data() + rows_.size(), has_fraction))) {
      text_.fail_at(row.number, fmt::format("0, 1, ... may be headings or a sample; {}", kSayWhich));
    }
    return false;
  }

  // Years in a row are headings, and so is one year beside words that stand over numbers. Other numbers in even
  // steps, such as those of wavelengths, may be. Neither holds if the rows below are of the same sort.
  [[nodiscard]] bool has_numbers_for_headings(std::size_t top) const {
    constexpr std::size_t kEnoughSteps = 4;
    constexpr std::size_t kEnoughRows = 8;
    std::vector<std::size_t> columns;
    std::copy_if(numeric_.begin(), numeric_.end(), std::back_inserter(columns),
                 [&](std::size_t i) { return is_number(rows_[top].cell(i)); });
    const std::span<const CsvRow> below = rows_.subspan(top + 1);
    const auto is_the_only_row = [&](const auto& holds) {
      const auto row_holds = [&](const CsvRow& row) { return holds(numbers_in(row, columns)); };
      return row_holds(rows_[top]) && 4 * std::count_if(below.begin(), below.end(), row_holds) < std::ssize(below);
    };
    const bool has_words = std::any_of(numeric_.begin(), numeric_.end(), [&](std::size_t i) {
      return !is_value(rows_[top].cell(i)) && !is_missing_value(rows_[top].cell(i)) &&
             !options_.names_as_gap(rows_[top].cell(i));
    });
    if (columns.size() >= (has_words ? 1U : 2U) && is_the_only_row(has_words ? are_years : are_years_in_order))
      return true;
    if (columns.size() >= kEnoughSteps && below.size() >= kEnoughRows && is_the_only_row(have_even_steps))
      text_.fail_at(rows_[top].number, fmt::format("numbers in even steps may be headings or a sample; {}", kSayWhich));
    return false;
  }

  // R leaves its column of row names without a heading, and unquoted decimal commas split a column in two.
  void refuse_short_header(const CsvRow& row) const {
    if (has_number(row) || (row.cells.size() == 1 && width_ > 2)) return;
    text_.fail_at(row.number,
                  fmt::format("this may be a header, but the rows below have {} cells, not {}. Head every column; "
                              "or, with decimal commas, use semicolons and a first line sep=; "
                              "or, if this is a title, remove it",
                              width_, row.cells.size()));
  }

  const CsvText& text_;
  std::span<const CsvRow> rows_;
  const CsvOptions& options_;
  std::set<std::string> known_;  // the headings that the options name
  std::size_t width_ = 0;
  bool (*is_numeric_)(std::string_view) = is_number;
  std::vector<std::size_t> numeric_;  // the columns that mostly hold numbers
};

// Most rows may lack their last values, if every row has the separators for them.
std::size_t width_of(std::span<const CsvRow> samples, std::size_t usual_width) {
  std::size_t widest = 0;
  for (const CsvRow& row : samples) widest = std::max(widest, row.cells.size());
  const auto has_room = [&](const CsvRow& row) { return row.written >= widest; };
  return std::all_of(samples.begin(), samples.end(), has_room) ? widest : usual_width;
}

}  // namespace

TableStart find_table_start(const CsvText& text, std::span<const CsvRow> rows, const CsvOptions& options) {
  const HeaderFinder finder{text, rows, options};
  const std::optional<std::size_t> header = finder.header();
  const std::size_t first = header ? *header + 1 : finder.first_sample();
  if (first == rows.size()) text.fail("there are no samples below the header");
  if (header.value_or(first) > 0) {
    log::detail("{}: the table begins in row {}; what stands above it is taken for a title", text.name(),
                rows[header.value_or(first)].number);
  }
  if (first > 0 && (!header || !options.header) && finder.has_only_gaps(rows[first - 1])) {
    const std::string place = fmt::format("{}, row {}", text.name(), rows[first - 1].number);
    if (header && finder.has_marked_gap(rows[*header]))
      options.edition.refuse(fmt::format("{} may be headings or a sample with gaps; {}", place, kSayWhich));
    log::warning("{} is taken for a {}, though it may be a sample with gaps", place, header ? "header" : "title");
  }
  return {first, header.has_value(),
          header ? rows[*header].cells.size() : width_of(rows.subspan(first), finder.width())};
}

}  // namespace burro
