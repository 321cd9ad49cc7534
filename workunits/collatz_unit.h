// A Collatz work unit: docs/formats.md describes it for users.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "support/big_int.h"
#include "workunits/json.h"

namespace burro {

struct CollatzUnit {
  enum class Goal : std::uint8_t { kDelay, kConverge, kGlide };

  static constexpr std::string_view kKind = "collatz";
  static constexpr unsigned kStopBits = 512;
  static constexpr unsigned kCountBits = 56;
  static constexpr std::uint32_t kDefaultSegments = 256;
  static constexpr std::uint32_t kMaxSegments = 65536;

  Goal goal = Goal::kDelay;
  BigInt start;
  std::uint64_t count = 0;
  std::uint32_t segments = 0;  // at most `count`

  static CollatzUnit parse(const Json& object);

  // The canonical form is the same for all spellings of one unit.
  [[nodiscard]] Json canonical() const;

  [[nodiscard]] std::string_view goal_name() const;

  // Returns floor(index * count / segments), for an index from 0 to `segments`.
  [[nodiscard]] std::uint64_t segment_offset(std::uint32_t index) const;
};

// A unit shares these keys with a campaign, whose range may be far longer.
struct CollatzRange {
  CollatzUnit::Goal goal = CollatzUnit::Goal::kDelay;
  BigInt start;
  BigInt stop;
  std::uint32_t segments = 0;

  static CollatzRange parse(const Json& object);
};

// Turns a name of the BOINC Collatz Conjecture project, solo_collatz_START_COUNT, into a unit.
std::optional<Json> collatz_unit_from_name(std::string_view name);

}  // namespace burro
