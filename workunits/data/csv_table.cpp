#include "workunits/data/csv_table.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>
#include <set>
#include <span>

#include "support/log.h"
#include "support/text.h"
#include "workunits/data/csv_numbers.h"

namespace burro {
namespace {

constexpr std::string_view kSayWhich = R"(say "header": true or "header": false)";

bool is_whole(std::string_view cell) { return cell.find_first_not_of("-0123456789") == std::string_view::npos; }

// Finds the header by comparing the top rows with the width and the numeric columns that most rows have.
class HeaderFinder {
 public:
  HeaderFinder(const CsvText& text, std::span<const CsvRow> rows, const CsvOptions& options)
      : text_{text}, rows_{rows}, options_{options} {
    for (const auto* names : {&options.label, &options.ignore, &options.categories, &options.rebase}) {
      for (const ColumnName& name : *names) known_.insert(comparable_heading(name.heading));
    }
    for (std::size_t i = 0; options.columns && i < options.columns->inputs.size(); ++i)
      known_.insert(comparable_heading(options.columns->inputs[i].source.heading));
    known_.erase("");
    std::map<std::size_t, std::size_t> votes;
    std::vector<int> balance;
    // Only the later half of the rows votes, since titles stand at the top.
    for (const CsvRow& row : rows.subspan(rows.size() / 2)) {
      if (++votes[row.cells.size()] >= votes[width_]) width_ = row.cells.size();
      balance.resize(std::max(balance.size(), row.cells.size()));
      for (std::size_t i = 0; i < row.cells.size(); ++i) {
        if (!row.cells[i].empty()) balance[i] += is_number(row.cells[i]) ? 1 : -1;
      }
    }
    for (std::size_t i = 0; i < balance.size(); ++i) {
      if (balance[i] > 0 || (balance[i] == 0 && is_number(rows.back().cell(i)))) numeric_.push_back(i);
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

 private:
  static std::size_t filled(const CsvRow& row) {
    return row.cells.size() - std::count(row.cells.begin(), row.cells.end(), "");
  }

  [[nodiscard]] bool has_number(const CsvRow& row) const {
    return std::any_of(numeric_.begin(), numeric_.end(), [&](std::size_t i) { return is_number(row.cell(i)); });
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

std::string comparable_heading(std::string_view heading) {
  std::string text = lower_case(composed(trimmed(heading)));
  std::replace_if(
      text.begin(), text.end(), [](char c) { return c == '\n' || c == '\r' || c == '\t'; }, ' ');
  text.erase(std::unique(text.begin(), text.end(), [](char a, char b) { return a == ' ' && b == ' '; }), text.end());
  return text.starts_with("# ") ? text.substr(2) : text;  // numpy.savetxt() puts "# " before the header.
}

bool is_usual_label_heading(std::string_view heading) {
  const std::string text = comparable_heading(heading);
  return text == "label" || text == "class" || text == "target" || text == "y";
}

CsvTable::CsvTable(InputFile& file, const CsvOptions& options, bool holds_inputs)
    : text{file, options.separator, holds_inputs} {
  std::vector<CsvRow> rows = text.first_rows();
  if (rows.empty()) text.fail("the file is empty");
  std::vector<std::string>& top = rows[0].cells;
  if (text.separator() == ' ' && top.size() > 1 && top[0] == "#") top.erase(top.begin());  // from numpy.savetxt()
  const HeaderFinder finder{text, rows, options};
  const std::optional<std::size_t> header = finder.header();
  const std::size_t first = header ? *header + 1 : finder.first_sample();
  if (first == rows.size()) text.fail("there are no samples below the header");
  if (header.value_or(first) > 0) {
    log::detail("{}: the table begins in row {}; what stands above it is taken for a title", text.name(),
                rows[header.value_or(first)].number);
  }
  if (first > 0 && (!header || !options.header) && finder.has_only_gaps(rows[first - 1])) {
    log::warning("{}, row {} is taken for a {}; if it is a sample with gaps, {}", text.name(), rows[first - 1].number,
                 header ? "header" : "title", header ? R"(say "header": false)" : "put a header above it");
  }
  first_row = rows[first].number;
  width = header ? rows[*header].cells.size() : width_of(std::span{rows}.subspan(first), finder.width());
  if (header) typed_headings = rows[*header].cells;
  for (const std::string& cell : typed_headings)
    by_heading.emplace(headings.emplace_back(comparable_heading(cell)), by_heading.size());
  for (std::size_t i = 0; i < width; ++i) {
    const bool is_unnamed = !header || headings[i].empty() || headings[i].starts_with("unnamed: ");
    const auto lacks_it = [&](const CsvRow& row) { return row.cell(i).empty(); };
    if (is_unnamed && std::all_of(rows.begin() + static_cast<std::ptrdiff_t>(first), rows.end(), lacks_it)) {
      empty_columns.push_back(i);
    } else if (header && is_unnamed && columns.empty() && i + 1 < width) {
      log::detail("{}: column {} has no heading, and is left out as an index", text.name(), i + 1);
    } else {
      columns.push_back(i);
    }
  }
}

std::string CsvTable::column_text(std::size_t column) const {
  if (headings.empty() || headings[column].empty()) return fmt::format("column {}", column + 1);
  return fmt::format("column {} ({})", column + 1, excerpt(typed_headings[column]));
}

Json CsvTable::name_of(std::size_t column) const {
  const bool is_named = !headings.empty() && !headings[column].empty() && by_heading.count(headings[column]) == 1 &&
                        visible(typed_headings[column]) == typed_headings[column];
  return is_named ? Json(typed_headings[column]) : Json(column + 1);
}

std::optional<std::size_t> CsvTable::find(const ColumnName& name, bool by_number_too) const {
  const std::string heading = comparable_heading(name.heading);
  if (const auto [first, end] = by_heading.equal_range(heading); !heading.empty() && first != end) {
    if (std::next(first) == end) return first->second;
    text.fail(fmt::format("several columns are headed {}; name the column by its number", excerpt(heading)));
  }
  if (by_number_too && name.number >= 1 && name.number <= width) return name.number - 1;
  return std::nullopt;
}

}  // namespace burro
