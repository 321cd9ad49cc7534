#include "workunits/data/tables/column_readings.h"

#include <fmt/core.h>

#include "workunits/data/tables/table_encoder.h"

namespace burro {

std::vector<ColumnCells> ColumnReadings::of_inputs(const CsvTable& table, const std::vector<std::size_t>& columns,
                                                   const std::optional<TableColumns>& known, bool are_plain,
                                                   bool is_test) {
  using enum ColumnCells::Reading;
  const auto named = [&](const std::vector<ColumnName>& names) {
    return is_test || columns.empty() ? std::set<std::size_t>{} : columns_named(table, names);
  };
  const std::set<std::size_t> categories = named(options_.categories);
  const std::set<std::size_t> rebased = named(options_.rebase);
  const std::set<std::size_t> numbers = named(options_.numbers);
  std::vector<ColumnCells> readings;
  for (const std::size_t column : columns) {
    ColumnCells reading{.column = column, .is_named_as_numbers = numbers.contains(column)};
    if (known) {
      reading = reading_for(known->inputs.at(readings.size()), column);
      if ((categories.contains(column) && reading.reading != kWords) ||
          (rebased.contains(column) && reading.base == 0)) {
        table.options.edition.refuse(
            fmt::format(R"({}: the run of "columns" read {} otherwise; take it out of "categories" and "rebase")",
                        table.text.name(), table.column_text(column)));
      }
    } else if (categories.contains(column)) {
      reading.reading = kWords;
    } else if (rebased.contains(column)) {
      reading = {.column = column, .reading = kValues, .kind = ColumnCells::Kind::kNumbers, .is_rebased = true};
    }
    if (are_plain && reading.reading != kWords && !reading.is_rebased) {
      reading.reading = kAllNumbers;
      reading.kind = ColumnCells::Kind::kNumbers;
    }
    readings.push_back(std::move(reading));
  }
  return readings;
}

bool ColumnReadings::names_as_categories(const CsvTable& table, std::size_t column, bool by_number_too) {
  return columns_named(table, options_.categories, by_number_too).contains(column);
}

void ColumnReadings::require_all_found(const std::string& file) const {
  for (const auto& [key, names] :
       {std::pair{"categories", &options_.categories}, {"rebase", &options_.rebase}, {"numbers", &options_.numbers}}) {
    for (const ColumnName& name : *names) {
      if (!found_names_.contains(&name))
        throw InputError{fmt::format(R"("{}": {} has no column {})", key, file, name.text())};
    }
  }
}

std::set<std::size_t> ColumnReadings::columns_named(const CsvTable& table, const std::vector<ColumnName>& names,
                                                    bool by_number_too) {
  std::set<std::size_t> columns;
  for (const ColumnName& name : names) {
    if (const std::optional<std::size_t> column = table.find(name, by_number_too)) {
      columns.insert(*column);
      found_names_.insert(&name);
    }
  }
  return columns;
}

}  // namespace burro
