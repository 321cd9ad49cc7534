#include "workunits/data/tables/table_checks.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "support/log.h"
#include "support/text.h"
#include "workunits/data/cells/numbers.h"
#include "workunits/data/cells/text_encoding.h"

namespace burro {
namespace {

constexpr std::uint64_t kEnoughRowsToCount = 20;

bool may_number_the_rows(const ColumnCells& column) {
  return column.reading == ColumnCells::Reading::kAsFound && column.kind != ColumnCells::Kind::kDates &&
         !column.is_named_as_numbers && column.unit.empty() && column.word_cells == 0;
}

bool counts_the_rows(const ColumnCells& column) {
  return may_number_the_rows(column) && column.counts_rows && column.numbers >= kEnoughRowsToCount;
}

bool is_found_as_names(const ColumnCells& column) {
  return column.reading == ColumnCells::Reading::kAsFound && !column.is_named_as_numbers && column.looks_like_names();
}

void refuse_names(const CsvTable& table, const Cells& cells) {
  if (std::none_of(cells.columns.begin(), cells.columns.end(), is_found_as_names)) return;
  std::set<std::size_t> ignored;
  std::vector<std::string> culprits;
  for (const ColumnName& name : table.options.ignore) {
    if (const std::optional<std::size_t> column = table.find(name)) ignored.insert(*column);
  }
  for (const ColumnCells& column : cells.columns) {
    if (!is_found_as_names(column) && !looks_like_row_numbers(table, column)) continue;
    ignored.insert(column.column);
    culprits.push_back(table.column_text(column.column));
  }
  std::vector<std::string> names;
  for (const std::size_t column : ignored) names.push_back(table.name_of(column).dump());
  table.text.fail(fmt::format(
      R"(names or ids, and no measurements, seem to fill {}. Name true categories in "categories", or leave all out with: "ignore": [{}])",
      listed(culprits), fmt::join(names, ", ")));
}

void check_words(const CsvTable& table, const ColumnCells& column) {
  const std::string name = table.column_text(column.column);
  if (column.numbers > 0) {
    const bool may_be_header = table.headings.empty() && column.row_of_first_word == table.first_row;
    table.text.fail_at(
        column.row_of_first_word,
        fmt::format(
            R"({} holds {}, {}. {}Other cells are {}, so mend this one, or name the column in "categories" or "ignore")",
            name, excerpt(column.first_word), column.fault_of_first_word,
            may_be_header ? R"(If this row is the header, say "header": true. )" : "",
            column.kind == ColumnCells::Kind::kDates ? "dates" : "numbers"));
  }
  if (column.words.size() > kMaxCategories)
    table.text.fail(fmt::format("{} has more than the limit of {} categories", name, kMaxCategories));
  std::map<std::string, std::string_view> by_likeness;
  bool has_warned = false;
  for (const auto& [word, index] : column.words) {
    const auto [other, is_new] = by_likeness.emplace(look_alike_key(word), word);
    if (is_new || (word.size() == 1 && !is_number(word)) || std::exchange(has_warned, true)) continue;
    log::warning("{}: in {}, {} is another category than {}", table.text.name(), name, excerpt(word),
                 excerpt(other->second));
  }
}

}  // namespace

bool looks_like_row_numbers(const CsvTable& table, const ColumnCells& column) {
  const std::string heading = table.headings.empty() ? "" : table.headings[column.column];
  return may_number_the_rows(column) &&
         (heading == "id" || heading == "index" || heading == "rownames" || counts_the_rows(column));
}

void check_text(const CsvTable& table, const Cells& cells) {
  for (const ColumnCells& column : cells.columns) {
    for (const auto& [word, index] : column.words) {
      if (is_utf8(word)) continue;
      table.text.fail(fmt::format("{} holds {}, which is not in UTF-8; {}", table.column_text(column.column),
                                  excerpt(word), kNameTheEncoding));
    }
  }
}

// Without a column of numbers, only its words' coming again tells a sample from a header.
void check_header(const CsvTable& table, const Cells& cells) {
  std::size_t word_columns = 0;
  std::size_t that_come_again = 0;
  bool has_number_heading = false;  // a true heading stands over some numbers
  for (std::size_t i = 0; i < cells.columns.size(); ++i) {
    const ColumnCells& column = cells.columns[i];
    if (column.words.empty()) {
      has_number_heading =
          has_number_heading || (!table.headings.empty() && !is_missing(table.headings[column.column]));
      continue;
    }
    ++word_columns;
    bool comes_again = !table.headings.empty() && column.words.contains(composed(table.typed_headings[column.column]));
    for (std::size_t at = i + cells.columns.size(); table.headings.empty() && at < cells.array.floats.size();
         at += cells.columns.size())
      comes_again = comes_again || cells.array.floats[at] == cells.array.floats[i];
    that_come_again += comes_again ? 1 : 0;
  }
  const bool may_be_header = table.headings.empty() && word_columns == cells.columns.size() && that_come_again == 0;
  const bool may_be_sample = !table.headings.empty() && !has_number_heading && word_columns > 0 &&
                             word_columns < cells.columns.size() && that_come_again == word_columns;
  if (may_be_header || may_be_sample)
    table.text.fail(R"(the first row may be headings or a sample; say "header": true or "header": false)");
}

void check_input_cells(const CsvTable& table, const Cells& cells) {
  check_text(table, cells);
  refuse_names(table, cells);
  for (const ColumnCells& column : cells.columns) {
    if (!column.words.empty()) check_words(table, column);
    if (looks_like_row_numbers(table, column)) {
      log::warning(R"({}: {} is read as an input; if it only numbers the rows, name it in "ignore")", table.text.name(),
                   table.column_text(column.column));
    } else if (column.missing == cells.array.count) {
      log::warning(R"({}: every cell of {} is missing; name it in "ignore")", table.text.name(),
                   table.column_text(column.column));
    }
  }
  if (!table.options.header) check_header(table, cells);
}

void refuse_telling_row_numbers(const Cells& inputs, const Array& labels, Edition edition) {
  const auto counter = std::ranges::find_if(inputs.columns, counts_the_rows);
  if (counter == inputs.columns.end() || inputs.columns.size() == 1 || labels.sample_size() != 1) return;
  const auto label_of = [&](std::uint64_t i) {
    return labels.words.empty() ? fmt::format("{}", labels.value(i)) : labels.words[i];
  };
  std::set<std::string> classes;
  for (std::uint64_t i = 0; i < labels.count; ++i) {
    if ((i == 0 || label_of(i) != label_of(i - 1)) && !classes.insert(label_of(i)).second) return;
  }
  if (classes.size() == 1) return;
  edition.refuse(fmt::format(R"({}: {} counts the rows, which are sorted by class, so it gives the labels away; )"
                             R"(name it in "ignore", or in "numbers" if it is a measurement)",
                             inputs.array.file, inputs.array.value_names[counter - inputs.columns.begin()]));
}

}  // namespace burro
