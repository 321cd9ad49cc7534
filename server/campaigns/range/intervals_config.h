// What the file of a range asks for, if its units are intervals of starts.
#pragma once

#include "server/campaigns/policy.h"
#include "workunits/collatz_unit.h"

namespace burro::server {

struct IntervalsConfig {
  CollatzUnit::Goal goal = CollatzUnit::Goal::kDelay;
  BigInt start;
  BigInt stop;
  std::uint64_t segments = 0;
  std::uint64_t unit_count = 0;
  std::optional<std::uint64_t> cpu_unit_count;  // if CPUs have units of their own; then the others are for GPUs
  Policy policy;

  // Throws an InputError.
  static IntervalsConfig parse(const Json& description);

  // The unit of `count` starts from `first` on, or of as many as are left.
  [[nodiscard]] CollatzUnit unit_at(const BigInt& first, std::uint64_t count) const;
};

}  // namespace burro::server
