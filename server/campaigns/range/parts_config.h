// What the file of a range with the goal `verify` asks for. docs/verify.md has its keys.
#pragma once

#include "server/campaigns/policy.h"
#include "workunits/collatz_unit.h"
#include "workunits/verify_unit.h"

namespace burro::server {

// A unit lists the starts with this glide or more, and those that rise by this power of 2 or more.
struct Thresholds {
  std::uint64_t min_glide = 0;
  std::uint64_t min_rise = 0;
};

struct PartsConfig {
  CollatzRange range;
  std::uint64_t parts = 0;
  std::optional<std::uint64_t> cpu_parts;  // a multiple of `parts`, if CPUs have units of their own
  std::optional<std::uint64_t> segments;   // none: by each unit's size
  Thresholds thresholds;                   // no unit has higher ones
  bool lowers_min_glide = true;            // for units that would list few
  Policy policy;

  // Throws an InputError.
  static PartsConfig parse(const Json& description);

  // `of` is `parts` or `cpu_parts`. Throws an InputError if the unit would list too much.
  [[nodiscard]] VerifyUnit unit(std::uint64_t part, std::uint64_t of) const;
  [[nodiscard]] std::uint64_t segments_for(std::uint64_t of) const;
  [[nodiscard]] BigInt count() const { return range.stop - range.start; }
};

}  // namespace burro::server
