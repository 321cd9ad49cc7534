#include "workunits/data/csv/column_kinds.h"

#include "support/text.h"
#include "workunits/data/cells/numbers.h"

namespace burro {
namespace {

// How many of a column's distinct words are of each sort. The marks of a gap are of none.
struct WordTally {
  std::size_t amounts = 0;
  std::size_t with_units = 0;
  std::size_t dates = 0;
  std::size_t others = 0;

  explicit WordTally(const ColumnCells& column) {
    for (const auto& [word, index] : column.words) {
      if (const std::optional<Amount> amount = read_amount(word)) {
        ++amounts;
        with_units += amount->unit.empty() ? 0 : 1;
      } else if (!is_missing_value(word)) {
        ++(read_moment(word) ? dates : others);
      }
    }
  }

  // A few strays among many values are slips, which are refused by name. They do not make categories of the values.
  [[nodiscard]] bool is_mostly(std::size_t some) const {
    return some > 0 && 10 * some > 9 * (amounts + dates + others);
  }
};

ColumnCells::Kind kind_of(const ColumnCells& column) {
  if (column.words.empty()) return ColumnCells::Kind::kBareNumbers;
  const WordTally tally{column};
  if (column.numbers == 0 && tally.is_mostly(tally.dates)) return ColumnCells::Kind::kDates;
  if (column.numbers == 0)
    return tally.with_units > 0 && tally.is_mostly(tally.amounts) ? ColumnCells::Kind::kNumbers
                                                                  : ColumnCells::Kind::kBareNumbers;
  return column.truths == column.numbers && tally.others > 0 ? ColumnCells::Kind::kWords : ColumnCells::Kind::kNumbers;
}

// The unit of cells such as "5.2 kg". A few such words may as well be categories.
std::string unit_behind_all(const ColumnCells& column) {
  constexpr std::size_t kFewest = 10;
  if (column.numbers > 0 || column.words.size() < kFewest) return "";
  std::string unit;
  for (const auto& [word, index] : column.words) {
    const std::size_t end = word.find_last_of("0123456789") + 1;
    const std::string behind = trimmed(word.substr(end));
    if (!is_number(word.substr(0, end)) || (!unit.empty() && behind != unit)) return "";
    unit = behind;
  }
  return unit;
}

}  // namespace

bool revise_reading(const ColumnCells& found, ColumnCells& wanted) {
  using Reading = ColumnCells::Reading;
  const bool needs_base = found.base == 0 && !found.is_rebased && found.kind != ColumnCells::Kind::kDates &&
                          found.words.empty() && found.range.is_too_fine_for_fp32();
  if (needs_base && wanted.reading == Reading::kAsFound) return wanted.is_rebased = true;
  if (wanted.reading != Reading::kAsFound || wanted.kind != ColumnCells::Kind::kBareNumbers) return false;
  wanted.kind = kind_of(found);
  if (wanted.kind == ColumnCells::Kind::kBareNumbers) wanted.unit = unit_behind_all(found);
  if (!wanted.unit.empty()) wanted.kind = ColumnCells::Kind::kNumbers;
  return wanted.kind != ColumnCells::Kind::kBareNumbers;
}

}  // namespace burro
