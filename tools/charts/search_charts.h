// Turns the records of a search into tables and charts.
#pragma once

#include "support/table.h"
#include "tools/charts/chart.h"
#include "workunits/collatz_unit.h"

namespace burro::collatz {

// `records` has the form that it has in a result. The table lists the best record first.
Table records_table(CollatzUnit::Goal goal, const Json& records);
// Plots the records against their distance from `start`.
Chart records_chart(CollatzUnit::Goal goal, const BigInt& start, const Json& records);

// Plots the path down to 1, or for as many steps as a search follows a start.
Chart path_chart(const BigInt& start);

}  // namespace burro::collatz
