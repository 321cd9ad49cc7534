// Explains Collatz searches.
#include <fmt/core.h>

#include <algorithm>

#include "tools/charts/search_charts.h"
#include "tools/explain/part.h"
#include "worker/jobs/collatz/record_tally.h"
#include "worker/jobs/collatz/spelling.h"

namespace burro::collatz {
namespace {

bool is_part(const Json& unit) { return collatz_goal_in(unit) == Goal::kVerify; }

Section range_facts(std::string key, const CollatzUnit& unit) {
  return facts(std::move(key), {{"kind", CollatzUnit::kKind},
                                {"goal", unit.goal_name()},
                                {"start", unit.start.str()},
                                {"count", std::to_string(unit.count)},
                                {"stop", (unit.start + unit.count).str()},
                                {"segments", unit.segments}});
}

Explanation explain_unit(const Unit& unit) {
  if (is_part(unit.canonical())) return explain_part(unit);
  return {{range_facts("unit", CollatzUnit::parse(unit.canonical()))}};
}

Explanation explain_result(const Json& result) {
  if (is_part(result.at("unit"))) return explain_part_result(result);
  const CollatzUnit unit = CollatzUnit::parse(result.at("unit"));
  const Json& best = result.at("best");
  Section summary = range_facts("result", unit);
  const std::string key = value_key(unit.goal);
  const Section found = facts("", {{"best_start", best.is_null() ? best : best.at("start")},
                                   {"best_" + key, best.is_null() ? best : best.at(key)},
                                   {total_key(unit.goal), result.value(total_key(unit.goal), Json{})},
                                   {"unresolved", result.at("unresolved").size()}});
  summary.rows.insert(summary.rows.end(), found.rows.begin(), found.rows.end());
  Section records{"records", {"start", key}};
  for (const Json& record : result.at("records"))
    records.rows.push_back(Json::array({record.at("start"), record.at(key)}));
  std::reverse(records.rows.begin(), records.rows.end());
  if (best.is_null()) return {{summary}};
  return {{summary, records},
          {records_chart(unit.goal, unit.start, result.at("records")), path_chart(start_in(best), "the best start")}};
}

Explanation explain_state(std::string_view state) {
  const std::optional<RecordTally::Contents> saved = RecordTally::decode(state);
  if (!saved) return explain_part_state(state);
  return {{facts("state", {{"kind", CollatzUnit::kKind},
                           {"starts_searched", std::to_string(saved->searched)},
                           {"segments_begun", saved->segments.size()},
                           {"records", saved->records.size()},
                           {"unresolved", saved->unresolved.size()}})}};
}

std::string summarize(const Json& result) {
  if (is_part(result.at("unit"))) return summarize_part(result);
  const CollatzUnit unit = CollatzUnit::parse(result.at("unit"));
  std::string text = summary_line("Goal", unit.goal_name());
  text += summary_line("Range", fmt::format("{} starts from {}", unit.count, unit.start.str()));
  const Json& best = result.at("best");
  text += summary_line("Best start", best.is_null() ? "none" : best.at("start").get<std::string>());
  const std::string noun = type_of(unit.goal).value_is_steps ? " steps" : "";
  if (!best.is_null()) text += summary_line("Its " + value_key(unit.goal), value_in(best).str() + noun);
  if (has_total(unit.goal))
    text += summary_line(total_title(unit.goal), result.at(total_key(unit.goal)).get<std::string>());
  text += summary_line("Records", std::to_string(result.at("records").size()));
  return text + unresolved_line(result);
}

Explanation find_first_difference(const Json& one, const Json& other) {
  if (one.at("unit") != other.at("unit")) return {};  // segments match only within one range
  if (is_part(one.at("unit"))) return find_first_difference_of_parts(one, other);
  const CollatzUnit unit = CollatzUnit::parse(one.at("unit"));
  return first_differing_segment(one, other, [&](std::uint32_t index) { return unit.segment(index).canonical(); });
}

}  // namespace
}  // namespace burro::collatz

burro::Explainer burro::search_explainer() {
  using namespace collatz;
  return {CollatzUnit::kKind, explain_unit, explain_state, explain_result, summarize, find_first_difference};
}
