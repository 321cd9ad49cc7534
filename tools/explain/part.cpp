#include "tools/explain/part.h"

#include <algorithm>

#include "tools/charts/search_charts.h"
#include "worker/jobs/collatz/list_tally.h"

namespace burro::collatz {
namespace {

Section part_facts(std::string key, const VerifyUnit& unit) {
  const Yield yield = unit.yield();
  const auto rounded = [](double expected) { return std::round(expected * 100) / 100; };
  return facts(std::move(key), {{"kind", CollatzUnit::kKind},
                                {"goal", name_of(Goal::kVerify)},
                                {"start", unit.start.str()},
                                {"count", unit.count.str()},
                                {"stop", (unit.start + unit.count).str()},
                                {"part", unit.part.str()},
                                {"parts", unit.parts.str()},
                                {"classes", std::to_string(unit.classes().count)},
                                {"class_bits", unit.partition().depth()},
                                {"segments", unit.segments},
                                {"min_glide", unit.min_glide},
                                {"min_rise", unit.min_rise},
                                {"expected_glides", rounded(yield.glides(unit.min_glide))},
                                {"expected_peaks", rounded(yield.peaks(unit.min_rise))}});
}

// The greatest first, and among equals the smallest start.
Section ranked(const Json& result, const std::string& list, const std::string& key) {
  std::vector<std::pair<BigInt, const Json*>> entries;
  for (const Json& entry : result.at(list)) entries.emplace_back(value_in(entry), &entry);
  std::ranges::stable_sort(entries, [](const auto& a, const auto& b) { return a.first > b.first; });
  Section section{list, {"start", key}};
  for (const auto& [value, entry] : entries) section.rows.push_back(Json::array({entry->at("start"), entry->at(key)}));
  return section;
}

std::string list_line(const Json& result, const std::string& list, const std::string& key,
                      const std::string& threshold) {
  const Section section = ranked(result, list, key);
  if (section.rows.empty()) return "none " + threshold;
  const Json& best = section.rows.front();
  return fmt::format("{} {}; the greatest is {}, of {}", section.rows.size(), threshold,
                     value_in({{key, best.at(1)}}).str(), best.at(0).get<std::string>());
}

// With its listed starts in it, a segment also differs where only a peak does.
Json with_lists_in_segments(Json result, const VerifyUnit& unit) {
  std::vector<std::uint64_t> ends;
  for (std::uint32_t i = 0; i < unit.segments; ++i) ends.push_back(unit.segment(i).classes().end());
  for (const char* list : {"glides", "peaks", "unresolved"}) {
    for (const Json& entry : result.at(list)) {
      const BigInt start = parse_whole_number((entry.is_object() ? entry.at("start") : entry).get<std::string>());
      const auto end = std::ranges::upper_bound(ends, unit.partition().rank_of(start).value_or(0));
      if (end != ends.end())
        result.at("segments").at(static_cast<std::size_t>(end - ends.begin()))[list].push_back(entry);
    }
  }
  return result;
}

}  // namespace

Explanation explain_part(const Unit& unit) { return {{part_facts("unit", VerifyUnit::parse(unit.canonical()))}}; }

Explanation explain_part_state(std::string_view state) {
  const std::optional<ListTally::Contents> saved = ListTally::decode(state);
  if (!saved) return {};
  return {{facts("state", {{"kind", CollatzUnit::kKind},
                           {"slices_searched", std::to_string(saved->searched)},
                           {"segments_begun", saved->totals.size()},
                           {"listed", saved->listed.size()}})}};
}

Explanation explain_part_result(const Json& result) {
  Section summary = part_facts("result", VerifyUnit::parse(result.at("unit")));
  const Section found = facts("", {{"listed_glides", result.at("glides").size()},
                                   {"listed_peaks", result.at("peaks").size()},
                                   {"total_excess", result.at("total_excess")},
                                   {"unresolved", result.at("unresolved").size()}});
  summary.rows.insert(summary.rows.end(), found.rows.begin(), found.rows.end());
  Explanation explanation{{summary}};
  for (const auto& [list, key] : {std::pair{"glides", "glide"}, {"peaks", "peak"}}) {
    if (result.at(list).empty()) continue;
    const Section& section = explanation.sections.emplace_back(ranked(result, list, key));
    explanation.charts.push_back(path_chart(parse_whole_number(section.rows.front().at(0).get<std::string>()),
                                            fmt::format("the start with the greatest {}", key)));
  }
  return explanation;
}

std::string summarize_part(const Json& result) {
  const VerifyUnit unit = VerifyUnit::parse(result.at("unit"));
  return summary_line("Goal", name_of(Goal::kVerify)) +
         summary_line("Range", fmt::format("{} starts from {}", unit.count.str(), unit.start.str())) +
         summary_line("Part", fmt::format("{} of {}", unit.part.str(), unit.parts.str())) +
         summary_line("Glides",
                      list_line(result, "glides", "glide", fmt::format("of {} steps or more", unit.min_glide))) +
         summary_line("Peaks", list_line(result, "peaks", "peak",
                                         fmt::format("of 2^{} times the start or more", unit.min_rise))) +
         summary_line(total_title(Goal::kVerify), result.at("total_excess").get<std::string>()) +
         unresolved_line(result);
}

Explanation find_first_difference_of_parts(const Json& one, const Json& other) {
  const VerifyUnit unit = VerifyUnit::parse(one.at("unit"));
  return first_differing_segment(
      with_lists_in_segments(one, unit), with_lists_in_segments(other, unit), [&](std::uint32_t index) {
        const VerifyUnit segment = unit.segment(index);
        return segment.parts <= VerifyUnit::kMaxParts ? segment.canonical() : unit.canonical();
      });
}

std::string unresolved_line(const Json& result) {
  const Json& unresolved = result.at("unresolved");
  return summary_line("Unresolved", unresolved.empty()
                                        ? "none"
                                        : fmt::format("{}, first {}: still going after {} steps", unresolved.size(),
                                                      unresolved.at(0).get<std::string>(), kStepLimit));
}

Explanation first_differing_segment(const Json& one, const Json& other,
                                    const std::function<Json(std::uint32_t)>& unit_of) {
  const Json& segments = one.at("segments");
  std::vector<std::uint32_t> differing;
  for (std::uint32_t i = 0; i < segments.size(); ++i) {
    if (segments.at(i) != other.at("segments").at(i)) differing.push_back(i);
  }
  if (differing.empty()) return {};
  const std::uint32_t first = differing.front();
  return {{facts("parting", {{"first_segment", first},
                             {"segments_that_differ", differing.size()},
                             {"segments", segments.size()},
                             {"in_a", segments.at(first)},
                             {"in_b", other.at("segments").at(first)},
                             {"unit_that_decides", unit_of(first)}})}};
}

}  // namespace burro::collatz
