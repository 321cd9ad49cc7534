// One descriptor for each goal: its units, the spelling and the checking of its results, and its cost.
#pragma once

#include <string_view>

#include "worker/jobs/collatz/search_unit.h"

namespace burro::collatz {

struct GoalType {
  // A unit makes the goal's tally and searcher.
  std::unique_ptr<SearchUnit> (*parse)(const Json& object);
  std::string (*check)(const Json& result);
  void (*audit_segment)(const Json& result, std::uint32_t index, SegmentSearches& searches);

  std::string_view value_key;
  bool value_is_steps = true;  // and so a JSON number; a peak is a string
  std::string_view records_title;
  bool has_total = true;  // which is what an audit checks
  std::string_view total_key = "total_excess";
  std::string_view total_title = "Total excess";

  // For each start of an interval. Wider starts may take longer walks. `verify` has its cost in part_unit.cpp.
  struct Cost {
    double base = 0;
    double per_bit = 0;
  };
  // An H200's peak over its rate, to within a third. Campaigns size their units by these two, so other figures would
  // make the same file describe another campaign.
  Cost flops;
  Cost core_seconds;
};

const GoalType& type_of(Goal goal);
// Of the goal that a unit's JSON names.
const GoalType& type_in(const Json& unit);

}  // namespace burro::collatz
