#include "server/campaigns/range_config.h"

#include "server/campaigns/campaign.h"
#include "support/errors.h"
#include "worker/jobs/collatz/kind.h"
#include "workunits/fields.h"

namespace burro::server {
namespace {

constexpr std::uint64_t kLargestCount = std::uint64_t{1} << CollatzUnit::kCountBits;
// Of `glide` with one copy. Such a segment holds about 19 glides with an excess.
constexpr unsigned kBitsOfShortestSegment = 30;

std::optional<float> minutes_field(const Json& description, std::string_view key) {
  return float_field(description, key, 1e-6F, 1e5F);
}

std::uint64_t starts_in(float minutes, double starts_per_second) {
  return static_cast<std::uint64_t>(
      std::clamp(60 * minutes * starts_per_second, 1.0, static_cast<double>(kLargestCount)));
}

double rate_of_device(const Json& description, const CollatzRange& range) {
  const Json* device = find_field(description, "device");
  if (device == nullptr) {
    throw InputError{R"("unit_minutes" needs a "device": "h100", "h200", "cpu", or a rate from `burro bench`)"};
  }
  if (is_rate(*device)) {
    return float_field(description, "device", 1, 1e20F).value();
  }
  if (choice_field(description, "device", {"cpu", "h100", "h200"}) == 0)
    return 1 / collatz::core_seconds_per_start(range.goal, range.start);
  return kFlopsOfH200 / collatz::flops_per_start(range.goal, range.start);
}

std::uint64_t parse_unit_count(const Json& description, const CollatzRange& range) {
  const std::optional<std::uint64_t> count = count_field(description, "unit_count", 1, kLargestCount);
  const std::optional<float> minutes = minutes_field(description, "unit_minutes");
  if (count.has_value() == minutes.has_value() || (count && find_field(description, "device") != nullptr)) {
    throw InputError{R"(give the size of a unit either as "unit_count", or as "unit_minutes" on a "device")"};
  }
  return count ? *count : starts_in(*minutes, rate_of_device(description, range));
}

std::optional<std::uint64_t> parse_cpu_unit_count(const Json& description, const RangeConfig& config) {
  std::optional<std::uint64_t> count = count_field(description, "cpu_unit_count", 1, kLargestCount);
  if (const std::optional<float> minutes = minutes_field(description, "cpu_unit_minutes")) {
    if (count) throw InputError{R"(give either "cpu_unit_count" or "cpu_unit_minutes")"};
    count = starts_in(*minutes, 1 / collatz::core_seconds_per_start(config.goal, config.start));
  }
  if (count && config.policy.run_on.value_or(Policy::RunOn::kAny) != Policy::RunOn::kAny) {
    throw InputError{R"(a range with units for CPUs and others for GPUs must have "run_on": "any")"};
  }
  if (count && *count >= config.unit_count) {
    throw InputError{fmt::format("the units for CPUs, of {} starts, must be smaller than those for GPUs, of {}", *count,
                                 config.unit_count)};
  }
  return count;
}

void require_proof_of_work(const RangeConfig& config) {
  if (config.goal == CollatzUnit::Goal::kConverge || config.policy.audit_segments == 0) {
    throw InputError{
        R"("copies": 1 needs "audit_segments" and the goal delay or glide; else nothing shows that work was done)"};
  }
  const std::uint64_t segment = config.cpu_unit_count.value_or(config.unit_count) / config.segments;
  if (config.goal == CollatzUnit::Goal::kGlide && segment >> kBitsOfShortestSegment == 0) {
    throw InputError{
        fmt::format(R"(with "copies": 1, a segment needs 2^{} starts to hold long glides, and these have {}; )"
                    R"(give fewer "segments" or larger units)",
                    kBitsOfShortestSegment, segment)};
  }
}

}  // namespace

RangeConfig RangeConfig::parse(const Json& description) {
  require_campaign_keys(description, {"goal", "start", "count", "stop", "unit_count", "unit_minutes", "device",
                                      "cpu_unit_count", "cpu_unit_minutes", "segments", "audit_segments"});
  const CollatzRange range = CollatzRange::parse(description);
  Policy policy = Policy::parse(description);
  policy.audit_segments = count_field(description, "audit_segments", 0, CollatzUnit::kMaxSegments).value_or(0);
  RangeConfig config{range.goal, range.start, range.stop, range.segments, parse_unit_count(description, range),
                     {},         policy};
  config.cpu_unit_count = parse_cpu_unit_count(description, config);
  if (policy.copies == 1) require_proof_of_work(config);
  return config;
}

CollatzUnit RangeConfig::unit_at(const BigInt& first, std::uint64_t count) const {
  count = low_64_bits(std::min(BigInt{count}, stop - first));
  // The range's end may cut a unit short, and its segments must still hold long glides.
  const bool needs_long_segments = goal == CollatzUnit::Goal::kGlide && policy.copies == 1;
  const std::uint64_t most = needs_long_segments ? std::max<std::uint64_t>(count >> kBitsOfShortestSegment, 1) : count;
  return {goal, first, count, static_cast<std::uint32_t>(std::min(segments, most))};
}

}  // namespace burro::server
