#include "workunits/data/tables/table_encoder.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "nn/graph/shape.h"
#include "support/log.h"
#include "support/text.h"
#include "workunits/data/cells/numbers.h"
#include "workunits/data/cells/text_encoding.h"
#include "workunits/data/tables/date_inputs.h"

namespace burro {
namespace {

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
  std::vector<double> moments;
  for (std::uint64_t sample = 0; sample < cells.array.count; ++sample) {
    const float value = cells.array.floats[sample * cells.columns.size() + place];
    if (std::isnan(value)) continue;
    values.push_back(value);
    if (column.kind == ColumnCells::Kind::kDates) moments.push_back(column.moments[cells.array.rows[sample]]);
  }
  const bool has_gaps = values.size() < cells.array.count;
  if (!moments.empty())
    return {.has_flag = has_gaps,
            .dates = fitted_date_inputs(std::move(moments), column.is_clock == true),
            .date_order = column.date_order};
  if (column.words.empty() && !values.empty())
    return {.fill = median_of(values), .has_flag = has_gaps, .base = column.base, .unit = column.unit};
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

// A word that is no category may be another spelling of one: 1.0 of 1, or Male of male.
class CategoryFinder {
 public:
  CategoryFinder(const std::vector<std::string>& categories, Edition edition)
      : categories_{categories}, edition_{edition} {
    for (std::size_t i = 0; i < categories.size(); ++i) by_likeness_.emplace(likeness_of(categories[i]), i);
  }

  [[nodiscard]] std::optional<std::size_t> find(std::string_view word) const {
    const auto same = std::lower_bound(categories_.begin(), categories_.end(), word);
    if (same != categories_.end() && *same == word) return same - categories_.begin();
    const auto alike = by_likeness_.find(likeness_of(word));
    return alike == by_likeness_.end() ? std::nullopt : std::optional{alike->second};
  }

 private:
  // Single letters are often codes, whose case matters.
  [[nodiscard]] std::string likeness_of(std::string_view word) const {
    if (const std::optional<double> number = read_number(word, '.')) return fmt::format("{}", *number + 0.0);
    return word.size() == 1 || edition_.is_first ? std::string{word} : lower_case(word);
  }

  const std::vector<std::string>& categories_;
  Edition edition_;
  std::map<std::string, std::size_t> by_likeness_;
};

std::string median_text(const InputColumn& column) {
  if (column.dates) return "date";
  return column.base == 0 ? fmt::format("{}", column.fill) : fmt::format("{}", column.base + column.fill);
}

// Fills an array with the inputs of one column after another.
class TableEncoder {
 public:
  TableEncoder(const Cells& cells, const std::vector<InputColumn>& columns, Edition edition)
      : cells_{cells}, edition_{edition} {
    OneHots& one_hots = array_.one_hots;
    for (const InputColumn& column : columns) {
      const bool has_categories = !column.categories.empty();
      for (std::size_t i = 0; i < column.width(); ++i) {
        const auto dense = static_cast<std::uint32_t>(one_hots.dense_places.size());
        if (!has_categories) one_hots.dense_places.push_back(static_cast<std::uint32_t>(one_hots.sources.size()));
        one_hots.sources.push_back({has_categories, has_categories ? one_hots.columns : dense});
      }
      one_hots.columns += has_categories ? 1 : 0;
    }
    array_.file = cells.array.file;
    array_.count = cells.array.count;
    array_.rows = cells.array.rows;
    if (one_hots.sources.size() > 1) array_.extents = {one_hots.sources.size()};
    array_.floats.resize(array_.count * one_hots.dense_places.size());
    one_hots.places.resize(array_.count * one_hots.columns, OneHots::kNone);
  }

  void add(std::size_t place, const InputColumn& column) {
    const std::string& name = cells_.array.value_names[place];
    if (cells_.columns[place].words.size() > kMaxCategories)
      array_.fail(fmt::format("{} has more than the limit of {} words", name, kMaxCategories));
    const std::size_t first = array_.ranges.size();
    array_.value_names.resize(first + column.width(), name);
    array_.ranges.resize(first + column.width(), {0, 1});
    if (!column.categories.empty()) return add_categories(place, column, first);
    if (!column.dates) array_.ranges[first] = cells_.array.ranges[place];
    add_values(place, column, first);
  }

  Array finish() && {
    if (array_.one_hots.columns == 0) array_.one_hots = {};
    return std::move(array_);
  }

 private:
  [[nodiscard]] float cell(std::uint64_t sample, std::size_t place) const {
    return cells_.array.floats[sample * cells_.columns.size() + place];
  }

  // `first` is the column's first input.
  void add_categories(std::size_t place, const InputColumn& column, std::size_t first) {
    OneHots& one_hots = array_.one_hots;
    std::vector<std::string_view> words = words_by_index(cells_.columns[place]);
    words.emplace_back();  // stands for the missing cells
    const CategoryFinder finder{column.categories, edition_};
    std::vector<std::optional<std::size_t>> categories;
    for (const std::string_view word : words) categories.push_back(finder.find(word));
    std::set<std::string_view> unseen;
    std::optional<std::uint64_t> first_unseen;
    for (std::uint64_t sample = 0; sample < array_.count; ++sample) {
      const float index = cell(sample, place);
      const std::size_t word = std::isnan(index) ? words.size() - 1 : static_cast<std::size_t>(index);
      if (const std::optional<std::size_t> category = categories[word]) {
        one_hots.places[sample * one_hots.columns + one_hots.sources[first].index] =
            static_cast<std::uint32_t>(first + *category);
      } else {
        unseen.insert(words[word]);
        first_unseen = first_unseen.value_or(sample);
      }
    }
    if (first_unseen)
      report_unseen(unseen, fmt::format("{}: {}", array_.place(*first_unseen), array_.value_names[first]));
  }

  void report_unseen(const std::set<std::string_view>& words, const std::string& where) const {
    std::vector<std::string> names;
    for (const std::string_view word : words) {
      if (!is_utf8(word))
        edition_.refuse(fmt::format("{} holds {}, which is not in UTF-8; {}", where, excerpt(word), kNameTheEncoding));
      names.push_back(word.empty() ? "a missing cell" : excerpt(word));
    }
    log::warning("{} holds {}, which training never saw there, so the column's inputs are all 0", where, listed(names));
  }

  void add_values(std::size_t place, const InputColumn& column, std::size_t first) {
    const OneHots& one_hots = array_.one_hots;
    std::optional<std::uint64_t> first_gap;
    std::vector<float> inputs;
    for (std::uint64_t sample = 0; sample < array_.count; ++sample) {
      const bool is_gap = std::isnan(cell(sample, place));
      inputs.clear();
      if (column.dates) {
        append_date_inputs(is_gap ? column.dates->middle : cells_.columns[place].moments[array_.rows[sample]],
                           *column.dates, inputs);
      } else {
        inputs.push_back(is_gap ? column.fill : cell(sample, place));
      }
      if (column.has_flag) inputs.push_back(is_gap ? 1 : 0);
      std::ranges::copy(inputs, &array_.floats[sample * one_hots.dense_places.size() + one_hots.sources[first].index]);
      if (is_gap) first_gap = first_gap.value_or(sample);
    }
    if (!first_gap || column.has_flag) return;
    log::warning("{}: {} is missing, which it never was in training; it takes the median {}", array_.place(*first_gap),
                 array_.value_names[first], median_text(column));
  }

  const Cells& cells_;
  Edition edition_;
  Array array_;
};

}  // namespace

std::vector<InputColumn> fitted_columns(const Cells& cells) {
  std::vector<InputColumn> columns;
  std::vector<std::string> with_words;
  std::vector<std::string> with_gaps;
  std::vector<std::string> with_dates;
  for (const std::string& name : cells.array.value_names) {
    const InputColumn& column = columns.emplace_back(fitted_column(cells, columns.size()));
    if (!column.categories.empty()) with_words.push_back(fmt::format("{} in {}", column.categories.size(), name));
    if (column.dates) with_dates.push_back(fmt::format("{} in {}", 1 + 2 * column.dates->cycles.size(), name));
    if (column.has_flag) with_gaps.push_back(fmt::format("{} in {}", median_text(column), name));
  }
  if (!with_words.empty()) log::detail("{}: each category is an input: {}", cells.array.file, listed(with_words));
  if (!with_dates.empty())
    log::detail("{}: a date becomes inputs for its time and its cycles: {}", cells.array.file, listed(with_dates));
  if (!with_gaps.empty())
    log::detail("{}: a missing number takes the median, and sets a flag: {}", cells.array.file, listed(with_gaps));
  return columns;
}

ColumnCells reading_for(const InputColumn& input, std::size_t column) {
  if (!input.categories.empty())
    return {
        .column = column, .reading = ColumnCells::Reading::kWords, .has_marks_as_words = input.has_marks_as_words()};
  return {.column = column,
          .reading = ColumnCells::Reading::kValues,
          .kind = input.dates ? ColumnCells::Kind::kDates : ColumnCells::Kind::kNumbers,
          .base = input.base,
          .unit = input.unit,
          .date_order = input.date_order,
          .is_clock = input.dates ? std::optional{input.dates->is_clock} : std::nullopt};
}

Array encoded(Cells cells, const std::vector<InputColumn>& columns, Edition edition) {
  const auto is_plain = [](const InputColumn& column) {
    return column.categories.empty() && !column.has_flag && !column.dates;
  };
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
  TableEncoder encoder{cells, columns, edition};
  for (std::size_t place = 0; place < columns.size(); ++place) encoder.add(place, columns[place]);
  return std::move(encoder).finish();
}

}  // namespace burro
