#include "server/campaigns/range/range_keys.h"

#include <fmt/core.h>

#include "server/campaigns/campaign.h"
#include "support/errors.h"
#include "workunits/fields.h"

namespace burro::server {
namespace {

std::optional<float> minutes_field(const Json& description, std::string_view key) {
  return float_field(description, key, 1e-6F, 1e5F);
}

double rate_of_device(const Json& description, const Speeds& speeds) {
  const Json* device = find_field(description, "device");
  if (device == nullptr) {
    throw InputError{R"("unit_minutes" needs a "device": "h100", "h200", "cpu", or a rate from `burro bench`)"};
  }
  if (is_rate(*device)) return float_field(description, "device", 1, 1e20F).value();
  return choice_field(description, "device", {"cpu", "h100", "h200"}) == 0 ? speeds.core : speeds.h200;
}

}  // namespace

std::optional<double> starts_of_unit_minutes(const Json& description, const Speeds& speeds,
                                             std::string_view other_key) {
  const bool has_other = find_field(description, other_key) != nullptr;
  const std::optional<float> minutes = minutes_field(description, "unit_minutes");
  if (has_other == minutes.has_value() || (has_other && find_field(description, "device") != nullptr)) {
    throw InputError{
        fmt::format(R"(give the size of a unit either as "{}", or as "unit_minutes" on a "device")", other_key)};
  }
  if (has_other) return std::nullopt;
  return 60 * *minutes * rate_of_device(description, speeds);
}

std::optional<double> starts_of_cpu_unit_minutes(const Json& description, const Speeds& speeds,
                                                 std::string_view other_key) {
  const std::optional<float> minutes = minutes_field(description, "cpu_unit_minutes");
  if (!minutes) return std::nullopt;
  if (find_field(description, other_key) != nullptr)
    throw InputError{fmt::format(R"(give either "{}" or "cpu_unit_minutes")", other_key)};
  return 60 * *minutes * speeds.core;
}

void require_any_device(const Policy& policy) {
  if (policy.run_on.value_or(Policy::RunOn::kAny) != Policy::RunOn::kAny)
    throw InputError{R"(a range with units for CPUs and others for GPUs must have "run_on": "any")"};
}

void require_long_segments(const BigInt& starts_of_segment) {
  if (bit_length(starts_of_segment) > kBitsOfShortestSegment) return;
  throw InputError{
      fmt::format(R"(with "copies": 1, a segment needs 2^{} starts to hold long glides, and these have {}; )"
                  R"(give fewer "segments" or larger units)",
                  kBitsOfShortestSegment, starts_of_segment.str())};
}

}  // namespace burro::server
