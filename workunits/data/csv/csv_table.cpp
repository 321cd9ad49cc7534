#include "workunits/data/csv/csv_table.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>

#include "support/log.h"
#include "support/text.h"
#include "workunits/data/cells/numbers.h"
#include "workunits/data/cells/text_encoding.h"
#include "workunits/data/csv/csv_header.h"

namespace burro {
namespace {

// JSON holds only UTF-8, and a heading must come back from columns.json as it went in.
std::string storable_heading(const std::string& cell) {
  return is_utf8(cell)
             ? cell
             : Json::parse(Json(cell).dump(-1, ' ', false, Json::error_handler_t::replace)).get<std::string>();
}

}  // namespace

std::string ColumnName::text() const { return heading.empty() ? std::to_string(number) : excerpt(heading); }

// A number is the same mark however it is spelled.
bool CsvOptions::names_as_gap(std::string_view cell) const {
  if (gaps.empty()) return false;
  const std::string word = lower_case(cell);
  const std::optional<double> number = read_number(cell, cell.find('.') == std::string_view::npos ? ',' : '.');
  return std::any_of(gaps.begin(), gaps.end(), [&](const std::string& gap) {
    return gap == word || (number && read_number(gap, '.') == number);
  });
}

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

CsvTable::CsvTable(InputFile& file, const CsvOptions& csv_options, bool holds_inputs)
    : options{csv_options}, text{file, options, holds_inputs} {
  std::vector<CsvRow> rows = text.first_rows();
  if (rows.empty()) text.fail("the file is empty");
  std::vector<std::string>& top = rows[0].cells;
  if (text.separator() == ' ' && top.size() > 1 && top[0] == "#") top.erase(top.begin());  // from numpy.savetxt()
  const TableStart start = find_table_start(text, rows, options);
  const bool header = start.has_header;
  const std::size_t first = start.first_sample;
  first_row = rows[first].number;
  width = start.width;
  if (header) std::ranges::transform(rows[first - 1].cells, std::back_inserter(typed_headings), storable_heading);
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

ColumnSource CsvTable::source_of(std::size_t column) const {
  if (headings.empty()) return {.number = column + 1};
  return {typed_headings[column], column + 1, by_heading.count(headings[column]) > 1};
}

std::vector<std::size_t> CsvTable::headed(std::string_view heading, bool exactly) const {
  std::vector<std::size_t> alike;
  std::vector<std::size_t> same;
  const std::string wanted = composed(trimmed(heading));
  for (auto [entry, end] = by_heading.equal_range(comparable_heading(heading)); !wanted.empty() && entry != end;
       ++entry) {
    alike.push_back(entry->second);
    if (composed(trimmed(typed_headings[entry->second])) == wanted) same.push_back(entry->second);
  }
  return same.empty() && !exactly ? alike : same;
}

Json CsvTable::name_of(std::size_t column) const {
  const std::string heading = headings.empty() ? "" : typed_headings[column];
  const bool is_named = headed(heading).size() == 1 && visible(heading) == heading;
  return is_named ? Json(heading) : Json(column + 1);
}

std::optional<std::size_t> CsvTable::find(const ColumnName& name, bool by_number_too) const {
  // A number that no column has may be a heading, such as a year.
  const bool is_heading = name.heading.empty() && name.number > width;
  const std::string heading = is_heading ? std::to_string(name.number) : name.heading;
  const std::vector<std::size_t> found = headed(heading);
  if (found.size() > 1)
    text.fail(fmt::format("several columns are headed {}; name the column by its number", excerpt(heading)));
  if (!found.empty()) return found.front();
  if (by_number_too && name.number >= 1 && name.number <= width) return name.number - 1;
  return std::nullopt;
}

std::map<std::uint32_t, std::string> CsvTable::cells_by_row(std::size_t column) const {
  std::map<std::uint32_t, std::string> cells;
  text.for_each_row([&](const CsvRow& row) {
    if (row.number >= first_row) cells.emplace_hint(cells.end(), row.number, row.cell(column));
  });
  return cells;
}

}  // namespace burro
