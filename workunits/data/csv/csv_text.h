// A CSV file as rows of cells.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "support/input_file.h"
#include "workunits/data/csv/csv_options.h"

namespace burro {

inline constexpr std::uint64_t kMaxCsvBytes = std::uint64_t{2} << 30;
inline constexpr std::size_t kMaxCsvColumns = 1 << 20;

struct CsvRow {
  std::uint32_t number = 0;        // from 1, as a spreadsheet counts
  std::vector<std::string> cells;  // without spaces round them; the last is not empty
  std::size_t written = 0;         // its cells, with the empty ones at the end

  [[nodiscard]] std::string_view cell(std::size_t column) const {
    return column < cells.size() ? std::string_view{cells[column]} : std::string_view{};
  }
};

// A number, an amount or a date.
bool is_value(std::string_view cell);

class CsvText {
 public:
  // Without a `separator`, the first rows show it. A file of inputs must hold more than one column of words, so there
  // spaces may separate cells even if the rows begin with words.
  CsvText(InputFile& file, const CsvOptions& options, bool holds_inputs);

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] char separator() const { return separator_; }

  // for_each_row() and first_rows() skip empty rows.
  void for_each_row(const std::function<void(const CsvRow&)>& visit) const;
  // Returns enough rows to tell how the file is laid out.
  [[nodiscard]] std::vector<CsvRow> first_rows() const;

  // Adds the other's rows from `first_row` on. The whole then goes by `name`.
  void append(const CsvText& other, std::uint32_t first_row, std::string name);

  [[noreturn]] void fail(std::string_view cause) const;
  [[noreturn]] void fail_at(std::uint32_t row, std::string_view cause) const;

 private:
  [[nodiscard]] std::string with_advice(std::string_view cause) const;

  std::string name_;
  std::string text_;  // UTF-8
  char separator_ = ',';
  bool keeps_spaces_;
};

}  // namespace burro
