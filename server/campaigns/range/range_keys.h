// The keys that mean the same in every range's file. Each function throws an InputError.
#pragma once

#include "server/campaigns/policy.h"
#include "support/big_int.h"

namespace burro::server {

// So many starts hold about 19 glides with an excess, which an audit of `total_excess` needs.
inline constexpr unsigned kBitsOfShortestSegment = 30;

// In starts a second.
struct Speeds {
  double h200 = 0;
  double core = 0;
};

// The starts that "unit_minutes" on "device" come to, or nothing if the size is given by `other_key` instead.
std::optional<double> starts_of_unit_minutes(const Json& description, const Speeds& speeds, std::string_view other_key);
// The starts that "cpu_unit_minutes" on one core come to, or nothing without that key.
std::optional<double> starts_of_cpu_unit_minutes(const Json& description, const Speeds& speeds,
                                                 std::string_view other_key);

// For a range with units for CPUs and others for GPUs.
void require_any_device(const Policy& policy);
// For a range whose one copy is audited by its `total_excess`.
void require_long_segments(const BigInt& starts_of_segment);

}  // namespace burro::server
