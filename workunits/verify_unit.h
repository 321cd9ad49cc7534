// A Collatz work unit of the goal `verify`: one part of a range. docs/formats.md describes it for users.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "kernels/collatz/partition.h"
#include "workunits/collatz_unit.h"
#include "workunits/collatz_yield.h"

namespace burro {

struct VerifyUnit {
  static constexpr std::array<std::string_view, 4> kKeys{"part", "parts", "min_glide", "min_rise"};
  static constexpr unsigned kLeastStartBits = 32;
  static constexpr unsigned kLeastCountBits = 16;
  static constexpr unsigned kCountBits = 80;
  static constexpr std::uint64_t kMaxParts = std::uint64_t{1} << 53;
  static constexpr std::uint32_t kLeastMinGlide = 513;
  static constexpr std::uint32_t kDefaultMinGlide = 1024;
  static constexpr std::uint32_t kLeastMinRise = 40;
  static constexpr std::uint32_t kDefaultMinRise = 56;
  static constexpr std::uint32_t kMaxThreshold = 1 << 20;
  static constexpr double kMostListed = 1 << 16;  // as expected

  BigInt start;  // of the whole range
  BigInt count;
  BigInt part = 1;  // from 1
  BigInt parts = 1;
  std::uint32_t min_glide = kDefaultMinGlide;
  std::uint32_t min_rise = kDefaultMinRise;
  std::uint32_t segments = CollatzUnit::kDefaultSegments;

  static VerifyUnit parse(const Json& object);
  // Throws an InputError unless the goal takes this range.
  static void require_range(const BigInt& start, const BigInt& count);

  [[nodiscard]] Json canonical() const;

  // The segment of this index, from 0, as a unit of its own. It may have more parts than a file may state.
  [[nodiscard]] VerifyUnit segment(std::uint32_t index) const;

  [[nodiscard]] const collatz::Partition& partition() const;
  [[nodiscard]] collatz::Classes classes() const { return partition().classes_of(part - 1, 1, parts); }
  [[nodiscard]] collatz::Yield yield() const { return {count, part, parts}; }
  // Its share of the range's starts, if all parts were alike.
  [[nodiscard]] double starts() const { return static_cast<double>(count) / static_cast<double>(parts); }
};

}  // namespace burro
