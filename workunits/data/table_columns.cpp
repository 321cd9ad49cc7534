#include "workunits/data/table_columns.h"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "support/errors.h"
#include "workunits/data/csv_table.h"
#include "workunits/result.h"
#include "workunits/side_file.h"

namespace burro {
namespace {

Json source_json(const ColumnSource& source) {
  Json entry = Json::object();
  if (!source.heading.empty()) entry["heading"] = source.heading;
  if (source.number != 0) entry["number"] = source.number;
  return entry;
}

ColumnSource source_in(const Json& entry, std::size_t file_width) {
  const ColumnSource source{entry.value("heading", ""), natural_in(entry.value("number", Json(0U)))};
  if (source.number > file_width) throw InputError{"a column's number is past the table's width"};
  return source;
}

InputColumn input_in(const Json& entry, std::size_t file_width) {
  InputColumn column{source_in(entry, file_width), entry.value("categories", std::vector<std::string>{}),
                     entry.value("fill", 0.0F), entry.value("flag", false), entry.value("base", 0.0)};
  const std::vector<std::string>& words = column.categories;
  if (std::adjacent_find(words.begin(), words.end(), std::greater_equal{}) != words.end())
    throw InputError{"a column's categories are not sorted"};
  if (column.source.number == 0 || !std::isfinite(column.fill))
    throw InputError{"an input lacks its column's number, or a finite fill"};
  return column;
}

}  // namespace

std::size_t TableColumns::input_count() const {
  std::size_t count = 0;
  for (const InputColumn& column : inputs) count += column.width();
  return count;
}

bool TableColumns::gives_same_inputs(const TableColumns& other) const {
  const auto is_same = [](const InputColumn& a, const InputColumn& b) {
    return comparable_heading(a.source.heading) == comparable_heading(b.source.heading) &&
           a.categories == b.categories && a.has_flag == b.has_flag && (!a.has_flag || a.fill == b.fill) &&
           a.base == b.base;
  };
  return std::equal(inputs.begin(), inputs.end(), other.inputs.begin(), other.inputs.end(), is_same);
}

std::string TableColumns::json_text() const {
  Json object{{"width", file_width}, {"targets", Json::array()}};
  for (const InputColumn& column : inputs) {
    Json& entry = object["inputs"].emplace_back(source_json(column.source));
    if (column.categories.empty()) entry["fill"] = float_json(column.fill);
    if (!column.categories.empty()) entry["categories"] = column.categories;
    if (column.has_flag) entry["flag"] = true;
    if (column.base != 0) entry["base"] = column.base;
  }
  for (const ColumnSource& target : targets) object["targets"].push_back(source_json(target));
  return side_file_text(std::move(object));
}

TableColumns TableColumns::read(const std::filesystem::path& path) {
  TableColumns columns;
  read_side_file(path, [&](const Json& object) {
    columns.file_width = natural_in(object.at("width"));
    for (const Json& entry : list_in(object.at("inputs")))
      columns.inputs.push_back(input_in(entry, columns.file_width));
    for (const Json& entry : list_in(object.at("targets")))
      columns.targets.push_back(source_in(entry, columns.file_width));
    if (columns.inputs.empty()) throw InputError{"it lists no input"};
  });
  return columns;
}

}  // namespace burro
