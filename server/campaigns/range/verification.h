// What the finished parts of a range with the goal `verify` show, and no more. docs/verify.md has the argument.
#pragma once

#include <array>

#include "server/campaigns/range/parts_config.h"

namespace burro::server {

// One of the two lists that a result has, and the table of records that follows from it.
struct Listing {
  const char* list;   // its key in a result
  const char* value;  // the key of a start's value
  const char* table;  // the stem of the table's names
  const char* title;
  CollatzUnit::Goal goal;  // whose records these are
};

inline constexpr Listing kGlides{"glides", "glide", "glide", "Glide", CollatzUnit::Goal::kGlide};
inline constexpr Listing kPeaks{"peaks", "peak", "path", "Path", CollatzUnit::Goal::kConverge};
inline constexpr std::array kListings{&kGlides, &kPeaks};

// From `start` to just before `stop`.
struct Starts {
  BigInt start;
  BigInt stop;
};

struct Verification {
  Starts range;
  Thresholds thresholds;  // every unit lists all that reach these
  bool has_all_parts = false;
  std::optional<BigInt> least_unresolved;

  // Every start of the range below this falls below itself. It is the range's start until all parts are in.
  [[nodiscard]] BigInt bound() const;
  // The record among all starts below the range, if that is known. The range's records are then those of all starts.
  [[nodiscard]] std::optional<Json> best_below(const Listing& listing) const;
  [[nodiscard]] bool reaches_threshold(const Listing& listing, const Json& entry) const;

  // Those of `candidates` that are records if nothing further is found.
  [[nodiscard]] Json standing(const Listing& listing, const Json& candidates) const;
  [[nodiscard]] bool is_record(const Json& standing) const;
  // The starts among which no record is missing from `standing`.
  [[nodiscard]] std::vector<Starts> complete_spans(const Listing& listing, const Json& standing) const;
};

}  // namespace burro::server
