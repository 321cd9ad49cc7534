// Rows of text, for a terminal or a spreadsheet.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace burro {

struct Table {
  std::string title;
  std::vector<std::string> headings;  // none: each row is a label and its value
  std::vector<std::vector<std::string>> rows;

  // In aligned columns, without the title.
  [[nodiscard]] std::string text() const;
  // Text that a spreadsheet would run as a formula gets an apostrophe before it.
  [[nodiscard]] std::string csv() const;
};

bool is_numeral(std::string_view text);

}  // namespace burro
