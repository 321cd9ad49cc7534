// Numbers as spreadsheets write them, in any country.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace burro {

// The cell's value if the decimal mark is `mark`, '.' or ','. Digits may be grouped in threes; true is 1 and false 0.
// It is rounded to a double and then to fp32, like a value that went through NumPy, and need not be finite.
std::optional<float> read_number(std::string_view cell, char mark);

inline bool is_number(std::string_view cell) { return read_number(cell, '.') || read_number(cell, ','); }

// Reads the cells of one file, which has one decimal mark. "1,234" has no value until another cell shows that mark.
class NumberReader {
 public:
  // Appends NaN if the cell is no number with the file's mark. `values` must live until settle().
  void append(std::string_view cell, std::vector<float>& values);

  [[nodiscard]] char mark() const { return mark_; }  // 0 until a cell shows it
  [[nodiscard]] bool is_in_doubt() const { return !doubts_.empty(); }
  // Gives the cells in doubt their values.
  void settle(char mark);

 private:
  struct Doubt {
    std::vector<float>* values;
    std::size_t index;  // holds the value with a decimal point
    float with_comma;
  };

  char mark_ = 0;
  std::vector<Doubt> doubts_;
};

}  // namespace burro
