// A start and its value, as a result spells them.
#pragma once

#include <nlohmann/json.hpp>
#include <string>

#include "worker/jobs/collatz/goal_type.h"
#include "workunits/collatz_unit.h"
#include "workunits/whole_number.h"

namespace burro::collatz {

inline std::string value_key(Goal goal) { return std::string{type_of(goal).value_key}; }
inline bool has_total(Goal goal) { return type_of(goal).has_total; }
inline std::string total_key(Goal goal) { return std::string{type_of(goal).total_key}; }
inline std::string total_title(Goal goal) { return std::string{type_of(goal).total_title}; }

// {"start": "27", "delay": 111}, {"start": "27", "peak": "9232"} or {"start": "27", "glide": 96}
inline Json spelled(Goal goal, const BigInt& start, const BigInt& value) {
  return {{"start", start.str()},
          {value_key(goal), type_of(goal).value_is_steps ? Json(low_64_bits(value)) : Json(value.str())}};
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
