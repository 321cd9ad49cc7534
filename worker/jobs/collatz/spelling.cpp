#include "worker/jobs/collatz/spelling.h"

#include <nlohmann/json.hpp>

#include "workunits/whole_number.h"

namespace burro::collatz {

std::string value_key(CollatzUnit::Goal goal) { return goal == CollatzUnit::Goal::kDelay ? "delay" : "peak"; }

Json spelled(CollatzUnit::Goal goal, const BigInt& start, const BigInt& value) {
  return {{"start", start.str()},
          {value_key(goal), goal == CollatzUnit::Goal::kDelay ? Json(low_64_bits(value)) : Json(value.str())}};
}

BigInt start_in(const Json& spelling) { return parse_whole_number(spelling.at("start").get<std::string>()); }

BigInt value_in(const Json& spelling) {
  if (spelling.contains("delay")) return natural_in(spelling["delay"]);
  return parse_whole_number(spelling.at("peak").get<std::string>());
}

void append_records(Json& records, const Json& later) {
  for (const Json& record : later) {
    if (records.empty() || value_in(record) > value_in(records.back())) records.push_back(record);
  }
}

}  // namespace burro::collatz
