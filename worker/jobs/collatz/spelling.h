// A start and its value, as a result spells them.
#pragma once

#include <nlohmann/json.hpp>
#include <string>

#include "workunits/collatz_unit.h"
#include "workunits/whole_number.h"

namespace burro::collatz {

inline std::string value_key(CollatzUnit::Goal goal) { return goal == CollatzUnit::Goal::kDelay ? "delay" : "peak"; }

// {"start": "27", "delay": 111} or {"start": "27", "peak": "9232"}
inline Json spelled(CollatzUnit::Goal goal, const BigInt& start, const BigInt& value) {
  return {{"start", start.str()},
          {value_key(goal), goal == CollatzUnit::Goal::kDelay ? Json(low_64_bits(value)) : Json(value.str())}};
}

inline BigInt start_in(const Json& spelling) { return parse_whole_number(spelling.at("start").get<std::string>()); }

inline BigInt value_in(const Json& spelling) {
  if (spelling.contains("delay")) return natural_in(spelling["delay"]);
  return parse_whole_number(spelling.at("peak").get<std::string>());
}

// A range's records, with those of the range that follows it: the ones that beat all before them.
inline void append_records(Json& records, const Json& later) {
  for (const Json& record : later) {
    if (records.empty() || value_in(record) > value_in(records.back())) records.push_back(record);
  }
}

}  // namespace burro::collatz
