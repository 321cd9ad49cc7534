#include "workunits/data/csv/decimal_mark.h"

#include <fmt/core.h>

#include <algorithm>

#include "support/text.h"
#include "workunits/data/cells/numbers.h"
#include "workunits/scanner.h"

namespace burro {

std::optional<DecimalMark::Number> DecimalMark::read(std::string_view text, std::uint32_t row, const Place& place) {
  // Most cells of a large file are pixels, which parse faster as integers.
  if (const auto whole = parsed_as<std::uint16_t>(text)) return Number{*whole / place.divisor};
  std::optional<double> number = read_number(text, mark());
  if (mark_ == 0 && std::any_of(text.begin(), text.end(), [](char c) { return c == '.' || c == ','; })) {
    const std::optional<double> with_comma = read_number(text, ',');
    if (number && with_comma) {
      doubts_.push_back({place, place.values->size(), *number, *with_comma});
      // A point is a decimal point, except in a file with semicolons, whose locale may use points to group thousands.
      if (doubtful_row_ == 0 && text.find_first_of(text_.separator() == ';' ? ".," : ",") != std::string::npos) {
        doubtful_row_ = row;
        doubtful_cell_ = text;
      }
      return Number{*number / place.divisor, /*is_in_doubt=*/true};
    }
    if (number || with_comma) settle(number ? '.' : ',');
    if (with_comma) number = with_comma;
  }
  return number ? std::optional{Number{*number / place.divisor}} : std::nullopt;
}

void DecimalMark::finish() {
  if (!doubts_.empty() && doubtful_row_ != 0) {
    text_.fail_at(doubtful_row_,
                  fmt::format("{} may have a decimal mark or a thousands separator, and no other cell shows "
                              "which; save the file with commas between cells and no thousands separators",
                              excerpt(doubtful_cell_)));
  }
  settle(mark());
}

void DecimalMark::settle(char mark) {
  mark_ = mark;
  for (const auto& [place, index, with_point, with_comma] : doubts_) {
    const double value = (mark == ',' ? with_comma : with_point) / place.divisor - place.column->base;
    (*place.values)[index] = static_cast<float>(value);
    place.column->range.add(value);
  }
  doubts_ = {};
}

}  // namespace burro
