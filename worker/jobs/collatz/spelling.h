// A start and its value, as a result spells them.
#pragma once

#include <array>
#include <nlohmann/json.hpp>
#include <string>

#include "workunits/collatz_unit.h"
#include "workunits/whole_number.h"

namespace burro::collatz {

inline std::string value_key(CollatzUnit::Goal goal) {
  return std::array{"delay", "peak", "glide"}.at(static_cast<std::size_t>(goal));
}

// The total is what an audit checks. `converge` has none.
inline bool has_total(CollatzUnit::Goal goal) { return goal != CollatzUnit::Goal::kConverge; }
inline std::string total_key(CollatzUnit::Goal goal) {
  return goal == CollatzUnit::Goal::kGlide ? "total_excess" : "total_delay";
}
inline std::string total_title(CollatzUnit::Goal goal) {
  return goal == CollatzUnit::Goal::kGlide ? "Total excess" : "Total delay";
}

// {"start": "27", "delay": 111}, {"start": "27", "peak": "9232"} or {"start": "27", "glide": 96}
inline Json spelled(CollatzUnit::Goal goal, const BigInt& start, const BigInt& value) {
  return {{"start", start.str()},
          {value_key(goal), goal == CollatzUnit::Goal::kConverge ? Json(value.str()) : Json(low_64_bits(value))}};
}

inline BigInt start_in(const Json& spelling) { return parse_whole_number(spelling.at("start").get<std::string>()); }

inline BigInt value_in(const Json& spelling) {
  for (const char* key : {"delay", "glide"}) {
    if (spelling.contains(key)) return natural_in(spelling[key]);
  }
  return parse_whole_number(spelling.at("peak").get<std::string>());
}

// A range's records, with those of the range that follows it: the ones that beat all before them.
inline void append_records(Json& records, const Json& later) {
  for (const Json& record : later) {
    if (records.empty() || value_in(record) > value_in(records.back())) records.push_back(record);
  }
}

}  // namespace burro::collatz
