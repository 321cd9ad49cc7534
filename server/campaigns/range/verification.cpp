#include "server/campaigns/range/verification.h"

#include "worker/jobs/collatz/spelling.h"

namespace burro::server {

BigInt Verification::bound() const { return has_all_parts ? least_unresolved.value_or(range.stop) : range.start; }

// These are in the tables of Roosendaal and Oliveira e Silva, and a test finds them again.
std::optional<Json> Verification::best_below(const Listing& listing) const {
  if (range.start != BigInt{1} << 32) return std::nullopt;
  return &listing == &kGlides ? Json{{"start", "2788008987"}, {"glide", 729U}}
                              : Json{{"start", "1410123943"}, {"peak", "7125885122794452160"}};
}

bool Verification::reaches_threshold(const Listing& listing, const Json& entry) const {
  const BigInt value = collatz::value_in(entry);
  return &listing == &kGlides ? value >= thresholds.min_glide
                              : value >> thresholds.min_rise >= collatz::start_in(entry);
}

// A start that reaches the threshold beats every smaller one that does not.
Json Verification::standing(const Listing& listing, const Json& candidates) const {
  const std::optional<Json> below = best_below(listing);
  Json kept = Json::array();
  for (const Json& entry : candidates) {
    if (reaches_threshold(listing, entry) && (!below || collatz::value_in(entry) > collatz::value_in(*below)))
      kept.push_back(entry);
  }
  return kept;
}

bool Verification::is_record(const Json& standing) const { return collatz::start_in(standing) < bound(); }

// After each record, the next would be listed for as long as one more than its value reaches the threshold.
std::vector<Starts> Verification::complete_spans(const Listing& listing, const Json& standing) const {
  Json records = standing;
  if (const std::optional<Json> below = best_below(listing)) records.insert(records.begin(), *below);
  std::vector<Starts> spans;
  for (const Json& record : records) {
    const BigInt to_beat = collatz::value_in(record) + 1;
    const BigInt for_glides = to_beat >= thresholds.min_glide ? range.stop : range.start;
    const Starts span{std::max(range.start, collatz::start_in(record)),
                      std::min(bound(), &listing == &kGlides ? for_glides : (to_beat >> thresholds.min_rise) + 1)};
    if (span.start >= span.stop) continue;
    if (spans.empty() || spans.back().stop < span.start) spans.push_back(span);
    spans.back().stop = span.stop;
  }
  return spans;
}

}  // namespace burro::server
