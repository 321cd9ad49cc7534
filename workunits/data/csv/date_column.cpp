#include "workunits/data/csv/date_column.h"

#include <fmt/core.h>

#include <cmath>

#include "support/text.h"

namespace burro {

bool DateColumn::add(const CsvRow& row, ColumnCells& column) {
  const std::optional<Moment> moment = read_moment(row.cell(column.column));
  if (!moment || column.is_clock == !moment->is_clock) return false;
  if (!moment->day_first || !moment->month_first) {
    const DateOrder order = moment->day_first ? DateOrder::kDayFirst : DateOrder::kMonthFirst;
    if (shown_order_.value_or(order) != order) return false;
    shown_order_ = order;
  } else if (doubtful_row_ == 0 && moment->day_first != moment->month_first) {
    doubtful_row_ = row.number;
    doubtful_cell_ = row.cell(column.column);
  }
  column.is_clock = moment->is_clock;
  for (const auto& [moments, seconds] :
       {std::pair{&day_first_, moment->day_first}, {&month_first_, moment->month_first}}) {
    moments->resize(row.number, NAN);
    moments->push_back(seconds.value_or(NAN));
  }
  return true;
}

void DateColumn::finish(const CsvTable& table, ColumnCells& column) {
  if (shown_order_ || table.options.date_order)
    column.date_order = shown_order_ ? shown_order_ : table.options.date_order;
  if (doubtful_row_ != 0 && !column.date_order) {
    table.text.fail_at(doubtful_row_,
                       fmt::format(R"({} holds {}, and no cell shows whether the day or the month is first; )"
                                   R"(say "date_order": "dmy" or "date_order": "mdy")",
                                   table.column_text(column.column), excerpt(doubtful_cell_)));
  }
  column.moments = std::move(column.date_order == DateOrder::kMonthFirst ? month_first_ : day_first_);
  for (const double moment : column.moments) {
    if (!std::isnan(moment)) column.range.add(moment);
  }
}

}  // namespace burro
