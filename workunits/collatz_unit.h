// A Collatz work unit that searches an interval, as all goals but `verify` do. docs/formats.md describes it for users.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "kernels/collatz/goal.h"
#include "support/big_int.h"
#include "workunits/json.h"

namespace burro {

struct CollatzUnit {
  using Goal = collatz::Goal;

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
  // The segment of this index, from 0, as a unit of its own.
  [[nodiscard]] CollatzUnit segment(std::uint32_t index) const {
    return {goal, start + segment_offset(index), segment_offset(index + 1) - segment_offset(index), 1};
  }
};

// What every unit of the kind may say, beside the keys of its goal.
collatz::Goal collatz_goal_in(const Json& object);
void require_collatz_keys(const Json& object, std::vector<std::string_view> keys_of_goal);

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
