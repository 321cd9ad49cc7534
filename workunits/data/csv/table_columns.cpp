#include "workunits/data/csv/table_columns.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "support/errors.h"
#include "workunits/data/csv/csv_table.h"
#include "workunits/fields.h"
#include "workunits/result.h"
#include "workunits/side_file.h"

namespace burro {
namespace {

constexpr std::array<std::string_view, 3> kCycleNames{"day", "week", "year"};

Json source_json(const ColumnSource& source) {
  Json entry = Json::object();
  if (!source.heading.empty()) entry["heading"] = source.heading;
  if (source.number != 0) entry["number"] = source.number;
  if (source.has_twin) entry["twin"] = true;
  return entry;
}

ColumnSource source_in(const Json& entry, std::size_t file_width) {
  const ColumnSource source{entry.value("heading", ""), natural_in(entry.value("number", Json(0U))),
                            entry.value("twin", false)};
  if (source.number > file_width) throw InputError{"a column's number is past the table's width"};
  return source;
}

Json dates_json(const DateInputs& dates) {
  Json entry{{"middle", dates.middle}, {"span", dates.span}, {"cycles", Json::array()}};
  for (const Cycle cycle : dates.cycles) entry["cycles"].push_back(kCycleNames.at(static_cast<std::size_t>(cycle)));
  if (dates.is_clock) entry["clock"] = true;
  return entry;
}

DateInputs dates_in(const Json& entry) {
  DateInputs dates{entry.at("middle").get<double>(), entry.at("span").get<double>(), {}, entry.value("clock", false)};
  if (!(dates.span >= 1e-9) || std::abs(dates.middle) > 1e12) throw InputError{"a column's dates are out of range"};
  for (const Json& name : list_in(entry.at("cycles"))) {
    const auto cycle = choice_field({{"cycles", name}}, "cycles", {kCycleNames.begin(), kCycleNames.end()});
    dates.cycles.push_back(static_cast<Cycle>(cycle.value_or(0)));
  }
  return dates;
}

InputColumn input_in(const Json& entry, std::size_t file_width) {
  InputColumn column{source_in(entry, file_width), entry.value("categories", std::vector<std::string>{}),
                     entry.value("fill", 0.0F),    entry.value("flag", false),
                     entry.value("base", 0.0),     entry.value("unit", "")};
  if (entry.contains("dates")) column.dates = dates_in(entry.at("dates"));
  if (const auto order = choice_field(entry, "date_order", {"dmy", "mdy"}))
    column.date_order = static_cast<DateOrder>(*order);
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
    const bool has_twin = a.source.has_twin || b.source.has_twin;
    return (has_twin ? a.source.heading == b.source.heading
                     : comparable_heading(a.source.heading) == comparable_heading(b.source.heading)) &&
           a.dates == b.dates && a.categories == b.categories && a.has_flag == b.has_flag &&
           (!a.has_flag || a.fill == b.fill) && a.base == b.base;
  };
  return std::equal(inputs.begin(), inputs.end(), other.inputs.begin(), other.inputs.end(), is_same);
}

std::string TableColumns::json_text() const {
  Json object{{"width", file_width}, {"targets", Json::array()}};
  for (const InputColumn& column : inputs) {
    Json& entry = object["inputs"].emplace_back(source_json(column.source));
    if (column.categories.empty() && !column.dates) entry["fill"] = float_json(column.fill);
    if (!column.categories.empty()) entry["categories"] = column.categories;
    if (column.has_flag) entry["flag"] = true;
    if (column.base != 0) entry["base"] = column.base;
    if (!column.unit.empty()) entry["unit"] = column.unit;
    if (column.dates) entry["dates"] = dates_json(*column.dates);
    if (column.date_order) entry["date_order"] = column.date_order == DateOrder::kDayFirst ? "dmy" : "mdy";
  }
  if (!gaps.empty()) object["missing"] = gaps;
  if (!label_spellings.empty()) object["labels"] = label_spellings;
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
    columns.gaps = object.value("missing", std::vector<std::string>{});
    columns.label_spellings = object.value("labels", std::vector<std::string>{});
    if (columns.inputs.empty()) throw InputError{"it lists no input"};
  });
  return columns;
}

}  // namespace burro
