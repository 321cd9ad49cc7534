// How the columns of a table became a net's inputs. A run keeps this as columns.json, for other tables to follow.
#pragma once

#include <algorithm>
#include <array>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "workunits/data/cells/dates.h"
#include "workunits/data/cells/numbers.h"

namespace burro {

inline constexpr std::string_view kColumnsName = "columns.json";
inline constexpr std::size_t kMaxCategories = 1 << 14;

struct ColumnSource {
  std::string heading;     // empty without a header
  std::size_t number = 0;  // in the training file, from 1
  bool has_twin = false;   // another heading there differs from it in letter case or spaces at most
};

enum class Cycle : std::uint8_t { kDay, kWeek, kYear };

// The year is the Gregorian calendar's mean one.
inline double seconds_of(Cycle cycle) {
  return std::array{86400.0, 604800.0, 31556952.0}.at(static_cast<std::size_t>(cycle));
}

// A date t, in seconds since 1970, becomes (t - middle) / span, and a cosine and a sine for each cycle.
struct DateInputs {
  double middle = 0;  // also stands for a missing date
  double span = 1;
  std::vector<Cycle> cycles;
  bool is_clock = false;  // the cells are times of day alone

  bool operator==(const DateInputs&) const = default;
};

// It holds numbers, unless it has categories or dates.
struct InputColumn {
  ColumnSource source;
  std::vector<std::string> categories;  // sorted, each with an input of its own; "" stands for the missing cells
  float fill = 0;                       // for a missing number: the median
  bool has_flag = false;                // a last input, which is 1 where the number or the date is missing
  double base = 0;                      // is subtracted before a number is rounded to fp32
  std::string unit;                     // "%" or a currency, if the numbers had one
  std::optional<DateInputs> dates;
  std::optional<DateOrder> date_order;

  // Only a typed table gives a category such as NA.
  [[nodiscard]] bool has_marks_as_words() const {
    return std::ranges::any_of(categories, [](const std::string& word) { return !word.empty() && is_missing(word); });
  }
  [[nodiscard]] std::size_t width() const {
    if (!categories.empty()) return categories.size();
    return 1 + (dates ? 2 * dates->cycles.size() : 0) + (has_flag ? 1 : 0);
  }
};

struct TableColumns {
  std::vector<InputColumn> inputs;
  std::vector<ColumnSource> targets;  // those in a file of their own have the number 0
  std::size_t file_width = 0;         // the columns of the training file, used or not
  std::vector<std::string> gaps;      // the unit's further marks for a missing cell, in lower case
  // By class, if the labels were numbers and any was not spelled in plain digits, as TRUE or 01 is not.
  std::vector<std::string> label_spellings;

  [[nodiscard]] std::size_t input_count() const;
  // Whether each input of a net means the same in both.
  [[nodiscard]] bool gives_same_inputs(const TableColumns& other) const;

  [[nodiscard]] std::string json_text() const;
  // Throws an InputError that names the file.
  static TableColumns read(const std::filesystem::path& path);
};

}  // namespace burro
