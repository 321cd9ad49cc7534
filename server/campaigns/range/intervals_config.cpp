#include "server/campaigns/range/intervals_config.h"

#include <fmt/core.h>

#include "server/campaigns/campaign.h"
#include "server/campaigns/range/range_keys.h"
#include "support/errors.h"
#include "worker/jobs/collatz/kind.h"
#include "workunits/fields.h"

namespace burro::server {
namespace {

constexpr std::uint64_t kLargestCount = std::uint64_t{1} << CollatzUnit::kCountBits;

std::optional<std::uint64_t> count_or_timed(const Json& description, std::string_view key,
                                            std::optional<double> timed_starts) {
  if (!timed_starts) return count_field(description, key, 1, kLargestCount);
  return static_cast<std::uint64_t>(std::clamp(*timed_starts, 1.0, static_cast<double>(kLargestCount)));
}

void require_proof_of_work(const IntervalsConfig& config) {
  if (config.goal == CollatzUnit::Goal::kConverge || config.policy.audit_segments == 0) {
    throw InputError{R"("copies": 1 needs "audit_segments" and the goal delay, glide or verify; )"
                     "else nothing shows that work was done"};
  }
  if (config.goal == CollatzUnit::Goal::kGlide)
    require_long_segments(config.cpu_unit_count.value_or(config.unit_count) / config.segments);
}

}  // namespace

IntervalsConfig IntervalsConfig::parse(const Json& description) {
  require_campaign_keys(description, {"goal", "start", "count", "stop", "unit_count", "unit_minutes", "device",
                                      "cpu_unit_count", "cpu_unit_minutes", "segments", "audit_segments"});
  const CollatzRange range = CollatzRange::parse(description);
  IntervalsConfig config{.goal = range.goal,
                         .start = range.start,
                         .stop = range.stop,
                         .segments = range.segments,
                         .policy = Policy::parse(description)};
  config.policy.audit_segments = count_field(description, "audit_segments", 0, CollatzUnit::kMaxSegments).value_or(0);
  const Speeds speeds{.h200 = kFlopsOfH200 / collatz::flops_per_start(range.goal, range.start),
                      .core = 1 / collatz::core_seconds_per_start(range.goal, range.start)};
  config.unit_count =
      count_or_timed(description, "unit_count", starts_of_unit_minutes(description, speeds, "unit_count")).value();
  config.cpu_unit_count =
      count_or_timed(description, "cpu_unit_count", starts_of_cpu_unit_minutes(description, speeds, "cpu_unit_count"));
  if (config.cpu_unit_count) require_any_device(config.policy);
  if (config.cpu_unit_count >= config.unit_count) {
    throw InputError{fmt::format("the units for CPUs, of {} starts, must be smaller than those for GPUs, of {}",
                                 *config.cpu_unit_count, config.unit_count)};
  }
  if (config.policy.copies == 1) require_proof_of_work(config);
  return config;
}

CollatzUnit IntervalsConfig::unit_at(const BigInt& first, std::uint64_t count) const {
  count = low_64_bits(std::min(BigInt{count}, stop - first));
  // The range's end may cut a unit short, and its segments must still hold long glides.
  const bool needs_long_segments = goal == CollatzUnit::Goal::kGlide && policy.copies == 1;
  const std::uint64_t most = needs_long_segments ? std::max<std::uint64_t>(count >> kBitsOfShortestSegment, 1) : count;
  return {goal, first, count, static_cast<std::uint32_t>(std::min(segments, most))};
}

}  // namespace burro::server
