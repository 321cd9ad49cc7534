#include "server/campaigns/range/verification_text.h"

#include <fmt/ranges.h>

#include <nlohmann/json.hpp>

namespace burro::server {
namespace {

constexpr const char* kGuide = R"(Definitions
  A step takes n to 3n + 1 if it is odd, and to n / 2 if it is even. A start's glide is the number of steps until it
  first falls below itself, and its peak is the highest value until then. A record has a longer glide, or a higher peak,
  than every smaller start.

What was searched
  Each unit is one part of the range: a set of residues modulo a power of 2, which docs/collatz.md of Burro defines. The
  shares from (part - 1) / parts to part / parts in units.csv tile the interval from 0 to 1 once all parts are in.
  A start that is in no part falls within 64 halvings, and neither glides for 513 steps nor rises by 2^40.
  Starts that are 2, 4, 5 or 8 modulo 9 are left out. Each lies on the glide of a smaller start, so it is no record.
  Every other start of a finished unit was followed until it fell, or is named under "unresolved" in range.json.

Why the tables are complete
  glides.csv has every such start with a glide of min_glide or more, and peaks.csv every one whose peak is at least
  2^min_rise times the start. Sort either by start, and keep each entry that beats all before it, and the record below
  the range if range.json names one. That gives glide_records.csv and path_records.csv. No start that is missing from
  the list can beat a later one that is in it, so these are records. A record can be missing only where a value just
  above the record before it would not reach the threshold. The spans called complete are all the rest.

How to check the work
  Any listed start can be walked again. units.csv has each unit's keys, its total_excess (the sum of all glides' excess
  over 512), and how many glides it listed at its own min_glide, beside the number that is expected if every parity
  beyond its residues' is a fair coin. To repeat a unit, give `burro run` a file with "kind": "collatz", "goal":
  "verify", the range's "start" and "stop", and that row's "part", "parts", "min_glide", "min_rise" and "segments".
  Counts and audits show that the work was done. They cannot show that no volunteer left out one start on purpose.
)";

std::string bound_text(const Verification& verification) {
  const std::string start = verification.range.start.str();
  const std::string bound = verification.bound().str();
  if (!verification.has_all_parts) return "nothing until all parts are in";
  if (verification.best_below(kGlides)) return fmt::format("every start below {} reaches 1", bound);
  return fmt::format("every start below {} reaches 1, if all below {} do", bound, start);
}

std::string completeness_text(const Verification& verification, const Listing& listing, const Json& candidates) {
  if (!verification.has_all_parts) return "only candidates until all parts are in";
  std::vector<std::string> spans;
  for (const Starts& span : verification.complete_spans(listing, verification.standing(listing, candidates)))
    spans.push_back(fmt::format("from {} to {}", span.start.str(), (span.stop - 1).str()));
  if (spans.empty()) return "none reaches the threshold";
  return fmt::format("complete {}{}", fmt::join(spans, ", and "),
                     verification.best_below(listing) ? "" : ", as records of this range alone");
}

}  // namespace

Json claims_json(const Verification& verification, const Json& candidates) {
  Json claims{{"goal", "verify"},
              {"start", verification.range.start.str()},
              {"stop", verification.range.stop.str()},
              {"min_glide", verification.thresholds.min_glide},
              {"min_rise", verification.thresholds.min_rise},
              {"has_all_parts", verification.has_all_parts},
              {"verified_below", verification.has_all_parts ? Json(verification.bound().str()) : Json{}}};
  for (const Listing* listing : kListings) {
    const Json standing = verification.standing(*listing, candidates.at(listing->list));
    Json table{{"records", Json::array()},
               {"candidates", Json::array()},
               {"complete", Json::array()},
               {"record_below_start", verification.best_below(*listing).value_or(nullptr)}};
    for (const Json& entry : standing) table[verification.is_record(entry) ? "records" : "candidates"].push_back(entry);
    for (const Starts& span : verification.complete_spans(*listing, standing))
      table["complete"].push_back({{"start", span.start.str()}, {"stop", span.stop.str()}});
    claims[listing->list] = std::move(table);
  }
  return claims;
}

Table claims_table(const Verification& verification, const Json& candidates) {
  Table table{.rows = {{"Goal", "verify"},
                       {"Start", verification.range.start.str()},
                       {"Stop", verification.range.stop.str()},
                       {"Listed", fmt::format("glides of {} or more, and peaks of 2^{} times the start or more",
                                              verification.thresholds.min_glide, verification.thresholds.min_rise)},
                       {"Verified", bound_text(verification)}}};
  for (const Listing* listing : kListings) {
    table.rows.push_back({fmt::format("{} records", listing->title),
                          completeness_text(verification, *listing, candidates.at(listing->list))});
  }
  return table;
}

std::string guide_to_export(const Verification& verification, const Json& candidates) {
  return fmt::format("{}\n{}", claims_table(verification, candidates).text(), kGuide);
}

}  // namespace burro::server
