#include "tools/explain/explanation.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>

#include "support/text.h"
#include "tools/charts/page.h"

namespace burro {
namespace {

constexpr std::string_view kSizeEnding = "_bytes";
constexpr std::string_view kTimeEnding = "_seconds";

std::string label_for(std::string key) {
  if (key.ends_with(kSizeEnding) || key.ends_with(kTimeEnding)) key.resize(key.rfind('_'));
  std::replace(key.begin(), key.end(), '_', ' ');
  return boost::replace_all_copy(key, "boinc", "BOINC");
}

std::string capitalised(std::string text) {
  if (!text.empty()) text.front() = static_cast<char>(std::toupper(static_cast<unsigned char>(text.front())));
  return text;
}

std::string cell_for(const std::string& key, const Json& value) {
  if (value.is_null()) return "";
  if (value.is_string()) return value.get<std::string>();
  if (value.is_number() && key.ends_with(kSizeEnding)) return format_bytes(value.get<std::uint64_t>());
  if (value.is_number() && key.ends_with(kTimeEnding)) return format_duration(Seconds{value.get<double>()});
  if (value.is_number_float()) return fmt::format("{:.5g}", value.get<double>());
  if (!value.is_array()) return value.dump();
  const std::size_t most = !value.empty() && value.front().is_number() ? 4 : 20;
  std::vector<std::string> items;
  for (std::size_t i = 0; i < value.size(); ++i) {
    if (i + 1 < most || i + 1 == value.size()) items.push_back(cell_for("", value[i]));
    if (i + 1 == most && value.size() > most) items.emplace_back("...");
  }
  return fmt::format("{}", fmt::join(items, ", "));
}

// A long table keeps so many rows at each end.
Table abridged(Table table, std::ptrdiff_t end) {
  if (std::ssize(table.rows) <= 2 * end + 1) return table;
  table.rows.erase(table.rows.begin() + end + 1, table.rows.end() - end);
  table.rows[end].assign(table.rows[end].size(), "");
  table.rows[end][0] = "...";
  return table;
}

}  // namespace

Section facts(std::string key, const std::vector<std::pair<std::string, Json>>& entries) {
  Section section{.key = std::move(key)};
  for (const auto& [name, value] : entries) {
    if (!value.is_null()) section.rows.push_back(Json::array({name, value}));
  }
  return section;
}

Table Section::table() const {
  Table table{.title = capitalised(label_for(key))};
  for (const std::string& column : columns) table.headings.push_back(label_for(column));
  for (const Json& row : rows) {
    std::vector<std::string>& cells = table.rows.emplace_back();
    if (columns.empty()) cells = {capitalised(label_for(row.at(0))), cell_for(row.at(0), row.at(1))};
    for (std::size_t i = 0; i < columns.size(); ++i) cells.push_back(cell_for(columns[i], row.at(i)));
  }
  return table;
}

void Explanation::append(Explanation more) {
  std::move(more.sections.begin(), more.sections.end(), std::back_inserter(sections));
  std::move(more.charts.begin(), more.charts.end(), std::back_inserter(charts));
}

std::string Explanation::text() const {
  constexpr std::ptrdiff_t kEnd = 50;
  std::vector<std::string> parts;
  for (const Section& section : sections) {
    const Table table = abridged(section.table(), kEnd);
    if (!table.rows.empty()) parts.push_back(fmt::format("{}\n{}", table.title, table.text()));
  }
  return fmt::format("{}", fmt::join(parts, "\n"));
}

std::string Explanation::html(const std::string& title) const {
  constexpr std::ptrdiff_t kEnd = 250;
  Page page{title};
  for (const Section& section : sections) {
    page.add_table(abridged(section.table(), kEnd));
    if (&section == &sections.front()) page.add_charts(charts);
  }
  return page.html();
}

Json Explanation::json() const {
  Json all = Json::object();
  for (const Section& section : sections) {
    Json& entry = all[section.key] = section.columns.empty() ? Json::object() : Json::array();
    for (const Json& row : section.rows) {
      Json& object = section.columns.empty() ? entry : entry.emplace_back();
      if (section.columns.empty()) object[row.at(0).get<std::string>()] = row.at(1);
      for (std::size_t i = 0; i < section.columns.size(); ++i) object[section.columns[i]] = row.at(i);
    }
  }
  return all;
}

}  // namespace burro
