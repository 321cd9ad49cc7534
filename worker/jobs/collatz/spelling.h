// A start and its value, as a result spells them.
#pragma once

#include <string>

#include "workunits/collatz_unit.h"

namespace burro::collatz {

std::string value_key(CollatzUnit::Goal goal);

// {"start": "27", "delay": 111} or {"start": "27", "peak": "9232"}
Json spelled(CollatzUnit::Goal goal, const BigInt& start, const BigInt& value);
BigInt start_in(const Json& spelling);
BigInt value_in(const Json& spelling);

// A range's records, with those of the range that follows it: the ones that beat all before them.
void append_records(Json& records, const Json& later);

}  // namespace burro::collatz
