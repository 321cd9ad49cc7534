#include "support/table.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <charconv>

#include "support/text.h"

namespace burro {
namespace {

std::string csv_cell(std::string cell) {
  if (is_numeral(cell) || cell.empty()) return cell;
  if (std::string_view{"=+-@\t\r"}.find(cell.front()) != std::string_view::npos) cell.insert(0, 1, '\'');
  if (cell.find_first_of(",;\"\r\n\t") == std::string::npos) return cell;
  return fmt::format("\"{}\"", boost::replace_all_copy(cell, "\"", "\"\""));
}

std::vector<std::vector<std::string>> all_lines(const Table& table) {
  std::vector<std::vector<std::string>> lines = table.rows;
  if (!table.headings.empty()) lines.insert(lines.begin(), table.headings);
  return lines;
}

}  // namespace

bool is_numeral(std::string_view text) {
  double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error != std::errc::invalid_argument && end == text.data() + text.size() &&
         text.find_first_of("nN") == std::string_view::npos;
}

std::string Table::text() const {
  std::vector<std::vector<std::string>> lines = all_lines(*this);
  std::vector<std::size_t> widths;
  for (std::vector<std::string>& line : lines) {
    widths.resize(std::max(widths.size(), line.size()));
    for (std::size_t i = 0; i < line.size(); ++i) {
      std::replace_if(
          line[i].begin(), line[i].end(), [](unsigned char letter) { return letter < ' '; }, ' ');
      line[i] = visible(line[i]);
      widths[i] = std::max(widths[i], line[i].size());
    }
  }
  std::string text;
  for (const std::vector<std::string>& line : lines) {
    for (std::size_t i = 0; i < line.size(); ++i) {
      text += i + 1 == line.size() ? line[i] : fmt::format("{:<{}}", line[i], widths[i] + 2);
    }
    text.erase(text.find_last_not_of(' ') + 1);
    text += '\n';
  }
  return text;
}

std::string Table::csv() const {
  std::string text;
  for (std::vector<std::string>& line : all_lines(*this)) {
    std::transform(line.begin(), line.end(), line.begin(), csv_cell);
    text += fmt::format("{}\n", fmt::join(line, ","));
  }
  return text;
}

}  // namespace burro
