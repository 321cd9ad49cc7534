#include "workunits/data/table_encoding.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <boost/locale/encoding_utf.hpp>
#include <nlohmann/json.hpp>
#include <set>

#include "nn/graph/shape.h"
#include "support/log.h"
#include "support/text.h"
#include "workunits/data/csv_numbers.h"

namespace burro {
namespace {

bool is_found_as_names(const ColumnCells& column) {
  return column.reading == ColumnCells::Reading::kAsFound && column.looks_like_names();
}

void refuse_names(const CsvTable& table, const Cells& cells, const CsvOptions& options) {
  if (std::none_of(cells.columns.begin(), cells.columns.end(), is_found_as_names)) return;
  std::set<std::size_t> ignored;
  std::vector<std::string> culprits;
  for (const ColumnName& name : options.ignore) {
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
            R"({} holds {}, which is not a number, but other cells are. {}Mend the cell, or name the column in "categories" or "ignore")",
            name, excerpt(column.first_word),
            may_be_header ? R"(If this row is the header, say "header": true. )" : ""));
  }
  if (column.words.size() > kMaxCategories)
    table.text.fail(fmt::format("{} has more than the limit of {} categories", name, kMaxCategories));
  std::map<std::string, std::string_view> by_likeness;
  bool has_warned = false;
  for (const auto& [word, index] : column.words) {
    if (boost::locale::conv::utf_to_utf<char>(word) != word)
      table.text.fail(fmt::format("{} holds {}, which is not in UTF-8; save the file as UTF-8", name, excerpt(word)));
    const std::optional<double> number = read_number(word, '.');
    const auto [other, is_new] = by_likeness.emplace(number ? fmt::format("{}", *number) : lower_case(word), word);
    if (is_new || (word.size() == 1 && !number) || std::exchange(has_warned, true)) continue;
    log::warning("{}: in {}, {} is another category than {}", table.text.name(), name, excerpt(word),
                 excerpt(other->second));
  }
}

// The words of a column, by their indexes.
std::vector<std::string_view> words_by_index(const ColumnCells& column) {
  std::vector<std::string_view> words(column.words.size());
  for (const auto& [word, index] : column.words) words[index] = word;
  return words;
}

// NumPy's: for an even count, the mean of the middle two.
float median_of(std::vector<float>& values) {
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::nth_element(values.begin(), middle, values.end());
  const float below = values.size() % 2 == 0 ? *std::max_element(values.begin(), middle) : *middle;
  return static_cast<float>((double{below} + *middle) / 2) + 0.0F;  // never -0
}

InputColumn fitted_column(const Cells& cells, std::size_t place) {
  const ColumnCells& column = cells.columns[place];
  std::vector<float> values;
  for (std::size_t at = place; at < cells.array.floats.size(); at += cells.columns.size()) {
    if (!std::isnan(cells.array.floats[at])) values.push_back(cells.array.floats[at]);
  }
  const bool has_gaps = values.size() < cells.array.count;
  if (column.words.empty() && !values.empty())
    return {.fill = median_of(values), .has_flag = has_gaps, .base = column.base};
  // A word that only stood in rows without a label is no category.
  std::vector<bool> is_used(column.words.size());
  for (const float index : values) is_used[static_cast<std::size_t>(index)] = true;
  InputColumn fitted;
  if (has_gaps) fitted.categories.emplace_back();
  for (const auto& [word, index] : column.words) {
    if (is_used[index]) fitted.categories.push_back(word);
  }
  return fitted;
}

// A word that is no category may be another spelling of one that is a number, as 1.0 is of 1.
std::optional<std::size_t> category_of(std::string_view word, const std::vector<std::string>& categories) {
  auto found = std::lower_bound(categories.begin(), categories.end(), word);
  if (found == categories.end() || *found != word) {
    found = std::find_if(categories.begin(), categories.end(),
                         [number = read_number(word, '.')](const std::string& category) {
                           return number && read_number(category, '.') == number;
                         });
  }
  return found == categories.end() ? std::nullopt : std::optional<std::size_t>{found - categories.begin()};
}

std::string median_text(const InputColumn& column) {
  return column.base == 0 ? fmt::format("{}", column.fill) : fmt::format("{}", column.base + column.fill);
}

// `inputs` points to the column's first input of the first sample, and a sample has `stride` inputs.
void write_categories(const Cells& cells, std::size_t place, const InputColumn& column, float* inputs,
                      std::size_t stride) {
  std::vector<std::string_view> words = words_by_index(cells.columns[place]);
  words.emplace_back();  // stands for the missing cells
  std::vector<std::optional<std::size_t>> categories;
  for (const std::string_view word : words) categories.push_back(category_of(word, column.categories));
  std::set<std::string_view> unseen;
  std::optional<std::uint64_t> first_unseen;
  for (std::uint64_t sample = 0; sample < cells.array.count; ++sample) {
    const float index = cells.array.floats[sample * cells.columns.size() + place];
    const std::size_t word = std::isnan(index) ? words.size() - 1 : static_cast<std::size_t>(index);
    if (const std::optional<std::size_t> category = categories[word]) {
      inputs[sample * stride + *category] = 1;
    } else {
      unseen.insert(words[word]);
      first_unseen = first_unseen.value_or(sample);
    }
  }
  if (!first_unseen) return;
  std::vector<std::string> names;
  for (const std::string_view word : unseen) names.push_back(word.empty() ? "a missing cell" : excerpt(word));
  log::warning("{}: {} holds {}, which training never saw there, so the column's inputs are all 0",
               cells.array.place(*first_unseen), cells.array.value_names[place], listed(names));
}

void write_numbers(const Cells& cells, std::size_t place, const InputColumn& column, float* inputs,
                   std::size_t stride) {
  std::optional<std::uint64_t> first_gap;
  for (std::uint64_t sample = 0; sample < cells.array.count; ++sample) {
    const float value = cells.array.floats[sample * cells.columns.size() + place];
    inputs[sample * stride] = std::isnan(value) ? column.fill : value;
    if (column.has_flag) inputs[sample * stride + 1] = std::isnan(value) ? 1 : 0;
    if (std::isnan(value)) first_gap = first_gap.value_or(sample);
  }
  if (!first_gap || column.has_flag) return;
  log::warning("{}: {} is missing, which it never was in training; it takes that median, {}",
               cells.array.place(*first_gap), cells.array.value_names[place], median_text(column));
}

}  // namespace

bool looks_like_row_numbers(const CsvTable& table, const ColumnCells& column) {
  constexpr std::uint64_t kEnoughRows = 20;
  const std::string heading = table.headings.empty() ? "" : table.headings[column.column];
  return column.reading == ColumnCells::Reading::kAsFound && column.word_cells == 0 &&
         (heading == "id" || heading == "index" || (column.counts_rows && column.numbers >= kEnoughRows));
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

void check_input_cells(const CsvTable& table, const Cells& cells, const CsvOptions& options) {
  refuse_names(table, cells, options);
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
  if (!options.header) check_header(table, cells);
}

std::vector<InputColumn> fitted_columns(const Cells& cells) {
  std::vector<InputColumn> columns;
  std::vector<std::string> with_words;
  std::vector<std::string> with_gaps;
  for (const std::string& name : cells.array.value_names) {
    const InputColumn& column = columns.emplace_back(fitted_column(cells, columns.size()));
    if (!column.categories.empty()) with_words.push_back(fmt::format("{} in {}", column.categories.size(), name));
    if (column.has_flag) with_gaps.push_back(fmt::format("{} in {}", median_text(column), name));
  }
  if (!with_words.empty()) log::detail("{}: each category is an input: {}", cells.array.file, listed(with_words));
  if (!with_gaps.empty())
    log::detail("{}: a missing number takes the median, and sets a flag: {}", cells.array.file, listed(with_gaps));
  return columns;
}

Array encoded(Cells cells, const std::vector<InputColumn>& columns) {
  const auto is_plain = [](const InputColumn& column) { return column.categories.empty() && !column.has_flag; };
  if (std::all_of(columns.begin(), columns.end(), is_plain) &&
      first_not_finite(cells.array.floats) == cells.array.floats.size())
    return std::move(cells.array);
  std::uint64_t width = 0;
  for (const InputColumn& column : columns) width += column.width();
  if (width > kMaxSampleSize || width * cells.array.count * sizeof(float) > kMaxArrayBytes) {
    cells.array.fail(fmt::format(
        R"(its categories make {} inputs for each of {} samples, which is past the limit of {}; "ignore" some)", width,
        cells.array.count, format_bytes(kMaxArrayBytes)));
  }
  Array array{.file = cells.array.file,
              .count = cells.array.count,
              .extents = width == 1 ? Extents{} : Extents{width},
              .floats = std::vector<float>(width * cells.array.count),
              .rows = cells.array.rows};
  for (std::size_t place = 0; const InputColumn& column : columns) {
    if (cells.columns[place].words.size() > kMaxCategories)
      array.fail(fmt::format("{} has more than the limit of {} words", cells.array.value_names[place], kMaxCategories));
    (column.categories.empty() ? write_numbers : write_categories)(cells, place, column,
                                                                   &array.floats[array.ranges.size()], width);
    if (column.categories.empty()) array.ranges.push_back(cells.array.ranges[place]);
    array.value_names.resize(array.value_names.size() + column.width(), cells.array.value_names[place++]);
    array.ranges.resize(array.value_names.size(), {0, 1});
  }
  return array;
}

}  // namespace burro
