// A file has one decimal mark, so a cell such as "1,234" is ambiguous until another cell shows that mark.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "workunits/data/csv/csv_values.h"

namespace burro {

class DecimalMark {
 public:
  // Where a cell's value goes, and how: it is (number / divisor - the column's base).
  struct Place {
    std::vector<float>* values;  // the value will be the next of these
    ColumnCells* column;
    double divisor = 1;
  };

  // A number in doubt is as read with a decimal point. Once the mark is known, it is mended in its place, and joins its
  // column's range.
  struct Number {
    double value;
    bool is_in_doubt = false;
  };

  explicit DecimalMark(const CsvText& text) : text_{text} {}

  // Returns nothing if the text is no number with the file's mark.
  std::optional<Number> read(std::string_view text, std::uint32_t row, const Place& place);
  // Refuses the file if a doubt is left.
  void finish();

  [[nodiscard]] char mark() const { return mark_ == 0 ? '.' : mark_; }

 private:
  struct Doubt {
    Place place;
    std::size_t index;
    double with_point;
    double with_comma;
  };

  void settle(char mark);

  const CsvText& text_;
  char mark_ = 0;  // until a cell shows it
  std::vector<Doubt> doubts_;
  std::uint32_t doubtful_row_ = 0;
  std::string doubtful_cell_;
};

}  // namespace burro
