#include "tools/inspect/column_survey.h"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>

#include "support/text.h"
#include "workunits/data/cells/numbers.h"
#include "workunits/data/tables/table_checks.h"

namespace burro::inspect {
namespace {

std::string moment_text(double moment, bool is_clock) {
  namespace chrono = std::chrono;
  const chrono::sys_seconds time{chrono::seconds{std::llround(std::floor(moment))}};
  const chrono::sys_days day = chrono::floor<chrono::days>(time);
  const chrono::year_month_day date{day};
  const auto minutes = (time - day).count() / 60;
  if (is_clock) return fmt::format("{:02}:{:02}", minutes / 60, minutes % 60);
  return fmt::format("{:04}-{:02}-{:02}", static_cast<int>(date.year()), static_cast<unsigned>(date.month()),
                     static_cast<unsigned>(date.day()));
}

// They rise or fall all the way, through enough different days or times.
bool are_in_order(std::vector<double> moments) {
  constexpr std::size_t kEnough = 10;
  std::erase_if(moments, [](double moment) { return std::isnan(moment); });
  moments.erase(std::unique(moments.begin(), moments.end()), moments.end());
  return moments.size() >= kEnough &&
         (std::ranges::is_sorted(moments) || std::ranges::is_sorted(moments, std::greater{}));
}

bool is_likely_gap(const std::string& word) {
  const std::set<std::string> marks{"-",      "--",   "---",  ".",  "..",      "...",     "*",   "\u2013",
                                    "\u2014", "n.a.", "n.d.", "nd", "unknown", "missing", "inf", "-inf"};
  return marks.contains(lower_case(word)) || (word.starts_with('#') && (word.ends_with('!') || word.ends_with('?')));
}

}  // namespace

ColumnSurvey::ColumnSurvey(const CsvTable& table, const Cells& all, std::size_t place)
    : cells{all.columns[place]}, rows{all.array.count}, numbers_the_rows{looks_like_row_numbers(table, cells)} {
  for (std::size_t at = place; at < all.array.floats.size() && numbers.size() <= kFewValues; at += all.columns.size()) {
    if (!std::isnan(all.array.floats[at])) numbers.insert(all.array.floats[at]);
  }
  is_in_order_of_time = has_dates() && cells.is_clock == false && are_in_order(cells.moments);
}

bool ColumnSurvey::has_many_categories() const {
  constexpr std::size_t kOften = 5;
  return cells.looks_like_names() && cells.words.size() < kMaxCategories &&
         cells.word_cells >= kOften * cells.words.size();
}

bool ColumnSurvey::has_classes() const {
  const bool are_whole = std::ranges::all_of(numbers, [](float number) { return number == std::floor(number); });
  return cells.word_cells > 0 ||
         (are_whole && cells.unit.empty() && numbers.size() <= kFewValues && 2 * numbers.size() <= cells.numbers);
}

std::string ColumnSurvey::why_no_target() const {
  if (cells.missing == rows) return "it is empty";
  if (has_dates()) return "it holds dates";
  if (cells.looks_like_names() && !has_many_categories()) return "it holds names or ids";
  if (has_strays())
    return fmt::format("it holds numbers, but row {} holds {}", cells.row_of_first_word, excerpt(cells.first_word));
  if (numbers.size() < 2 && (cells.words.empty() || cells.numbers == 0)) return "it has only one value";
  return "";
}

std::string ColumnSurvey::values_text() const {
  constexpr std::size_t kShownWords = 4;
  std::vector<std::string> parts;
  const auto text_of = [&](double value) {
    if (has_dates()) return moment_text(value, cells.is_clock == true);
    return fmt::format("{:.{}g}", value + cells.base, cells.base == 0 ? 6 : 12);
  };
  if (cells.numbers > 0 && !cells.looks_like_names())
    parts.push_back(text_of(cells.range.least) + " to " + text_of(cells.range.most));
  for (const auto& [word, index] : cells.words) parts.push_back(excerpt(word));
  return listed(parts, cells.looks_like_names() ? 1 : kShownWords);
}

bool is_copy(const Cells& cells, std::size_t place, std::size_t other_place) {
  constexpr std::uint64_t kEnoughRows = 20;
  constexpr std::size_t kRowsOfAClass = 10;
  std::map<float, float> forth;
  std::map<float, float> back;
  std::uint64_t rows = 0;
  bool are_equal = cells.columns[place].kind != ColumnCells::Kind::kDates;
  for (std::size_t at = 0; at < cells.array.floats.size(); at += cells.columns.size()) {
    const float value = cells.array.floats[at + place];
    const float other = cells.array.floats[at + other_place];
    if (std::isnan(other)) continue;
    if (std::isnan(value) || forth.try_emplace(value, other).first->second != other ||
        back.try_emplace(other, value).first->second != value)
      return false;
    are_equal = are_equal && value == other;
    ++rows;
  }
  const bool are_numbers = cells.columns[place].words.empty() && cells.columns[other_place].words.empty();
  return rows >= kEnoughRows && (are_numbers ? are_equal : kRowsOfAClass * forth.size() <= rows);
}

std::set<std::string> likely_gaps_in(const Cells& cells) {
  std::set<std::string> gaps;
  for (const ColumnCells& column : cells.columns) {
    std::set<std::string> marks;
    bool has_values = column.numbers > 0;
    bool has_other_words = false;
    for (const auto& [word, index] : column.words) {
      if (is_likely_gap(word)) {
        marks.insert(word);
      } else if (!is_missing_value(word)) {
        (is_value(word) ? has_values : has_other_words) = true;
      }
    }
    if (has_values && !has_other_words) gaps.merge(marks);
  }
  return gaps;
}

}  // namespace burro::inspect
