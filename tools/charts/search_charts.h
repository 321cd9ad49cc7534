// The records of a search, for people.
#pragma once

#include "support/table.h"
#include "tools/charts/chart.h"
#include "workunits/collatz_unit.h"

namespace burro::collatz {

// `records` is spelled as in a result. The best comes first.
Table records_table(CollatzUnit::Goal goal, const Json& records);
// Over the distance from `start`.
Chart records_chart(CollatzUnit::Goal goal, const BigInt& start, const Json& records);

// Down to 1, or for as many steps as a search follows a start.
Chart path_chart(const BigInt& start);

}  // namespace burro::collatz
