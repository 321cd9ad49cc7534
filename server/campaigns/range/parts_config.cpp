#include "server/campaigns/range/parts_config.h"

#include <fmt/core.h>

#include <cmath>

#include "server/campaigns/campaign.h"
#include "server/campaigns/range/range_keys.h"
#include "support/errors.h"
#include "worker/jobs/collatz/kind.h"
#include "workunits/collatz_yield.h"
#include "workunits/fields.h"

namespace burro::server {
namespace {

// The units for CPUs that are cut from one part are all made at once.
constexpr std::uint64_t kMostCuts = 1 << 14;

// What a unit should list. More glides would show a cheat sooner, but the server walks and keeps each.
constexpr double kGlidesOfUnit = 4096;
constexpr double kPeaksOfRichestUnit = 1024;
constexpr double kFewestGlidesOfOneCopy = 100;

// An audit searches a whole segment, which takes a core a few minutes at this size. The lot brings the mean down.
constexpr unsigned kBitsOfAuditedSegment = 42;
constexpr double kAuditSecondsOfResult = 5;

// The longer a range, the deeper its classes, and the less a start costs.
Speeds speeds_of(const PartsConfig& config) {
  const VerifyUnit whole{.start = config.range.start, .count = config.count()};
  const Needs needs = collatz::needs_of(whole);
  return {.h200 = whole.starts() / needs.flops * kFlopsOfH200, .core = whole.starts() / needs.core_seconds};
}

// A power of 2, so that a campaign under way can halve its units.
std::uint64_t pieces_of(double whole, double piece) {
  const double bits =
      std::clamp(std::round(std::log2(whole / piece)), 0.0, std::log2(static_cast<double>(VerifyUnit::kMaxParts)));
  return std::uint64_t{1} << static_cast<unsigned>(bits);
}

std::uint64_t parse_parts(const Json& description, const PartsConfig& config) {
  const std::optional<double> timed = starts_of_unit_minutes(description, speeds_of(config), "parts");
  return timed ? pieces_of(static_cast<double>(config.count()), *timed)
               : count_field(description, "parts", 1, VerifyUnit::kMaxParts).value();
}

std::optional<std::uint64_t> parse_cpu_parts(const Json& description, const PartsConfig& config) {
  const std::optional<double> timed = starts_of_cpu_unit_minutes(description, speeds_of(config), "cpu_parts");
  const std::optional<std::uint64_t> given = count_field(description, "cpu_parts", 1, VerifyUnit::kMaxParts);
  if (!timed && !given) return std::nullopt;
  require_any_device(config.policy);
  if (given && *given % config.parts != 0)
    throw InputError{fmt::format(R"("cpu_parts" must be a multiple of the {} parts)", config.parts)};
  const std::uint64_t cuts =
      given ? *given / config.parts : pieces_of(static_cast<double>(config.count() / config.parts), *timed);
  const std::uint64_t most = std::min(kMostCuts, VerifyUnit::kMaxParts / config.parts);
  if (cuts < 2 || cuts > most) {
    throw InputError{
        fmt::format("a unit for GPUs must make from 2 to {} units for CPUs, and would make {}", most, cuts)};
  }
  return config.parts * cuts;
}

// The last part has the paths that begin highest, so it lists the most.
void parse_thresholds(const Json& description, PartsConfig& config) {
  const collatz::Yield richest{config.count(), config.parts, config.parts};
  const std::optional<std::uint64_t> min_glide =
      count_field(description, "min_glide", VerifyUnit::kLeastMinGlide, VerifyUnit::kMaxThreshold);
  config.lowers_min_glide = !min_glide;
  config.thresholds = {min_glide.value_or(richest.min_glide_for(kGlidesOfUnit)),
                       count_field(description, "min_rise", VerifyUnit::kLeastMinRise, VerifyUnit::kMaxThreshold)
                           .value_or(richest.min_rise_for(kPeaksOfRichestUnit))};
}

void parse_audits(const Json& description, PartsConfig& config) {
  constexpr std::uint64_t kRarest = 1'000'000;
  Policy& policy = config.policy;
  const bool may_have_one_copy = policy.copies == 1 || policy.is_adaptive;
  policy.audit_segments =
      count_field(description, "audit_segments", 0, CollatzUnit::kMaxSegments).value_or(may_have_one_copy ? 1 : 0);
  const std::uint64_t segments = config.segments_for(config.parts);
  const double seconds = static_cast<double>(config.count() * std::min(policy.audit_segments, segments)) /
                         static_cast<double>(BigInt{config.parts} * segments) / speeds_of(config).core;
  const double affordable = std::clamp(std::ceil(seconds / kAuditSecondsOfResult), 1.0, static_cast<double>(kRarest));
  policy.audit_one_in =
      count_field(description, "audit_one_in", 1, kRarest).value_or(static_cast<std::uint64_t>(affordable));
}

// The first part has the paths that begin lowest, so it lists the fewest.
void require_long_glides(const PartsConfig& config) {
  if (config.policy.audit_segments == 0) {
    throw InputError{R"("copies": 1 needs "audit_segments" of 1 or more; )"
                     "only an audit shows a host that skips the least promising starts"};
  }
  const std::uint64_t of = config.cpu_parts.value_or(config.parts);
  const collatz::Yield poorest{config.count(), 1, of};
  const std::uint64_t fitting = poorest.min_glide_for(kGlidesOfUnit);
  const double expected = poorest.glides(config.lowers_min_glide ? fitting : config.thresholds.min_glide);
  if (expected < kFewestGlidesOfOneCopy) {
    const bool would_do = poorest.glides(fitting) >= kFewestGlidesOfOneCopy;
    throw InputError{fmt::format(
        R"(with "copies": 1, a unit must list {} long glides to show its work, and these would list {:.2g}; {})",
        kFewestGlidesOfOneCopy, expected, would_do ? R"(leave out "min_glide")" : "give larger units")};
  }
  require_long_segments(config.count() / of / config.segments_for(of));
}

}  // namespace

PartsConfig PartsConfig::parse(const Json& description) {
  require_campaign_keys(description,
                        {"goal", "start", "count", "stop", "parts", "unit_minutes", "device", "cpu_parts",
                         "cpu_unit_minutes", "min_glide", "min_rise", "segments", "audit_segments", "audit_one_in"});
  PartsConfig config{.range = CollatzRange::parse(description),
                     .segments = count_field(description, "segments", 1, CollatzUnit::kMaxSegments),
                     .policy = Policy::parse(description)};
  config.parts = parse_parts(description, config);
  config.cpu_parts = parse_cpu_parts(description, config);
  parse_thresholds(description, config);
  static_cast<void>(config.unit(config.parts, config.parts));  // it refuses thresholds that will not do
  parse_audits(description, config);
  if (config.policy.copies == 1) require_long_glides(config);
  return config;
}

VerifyUnit PartsConfig::unit(std::uint64_t part, std::uint64_t of) const {
  std::uint64_t min_glide = thresholds.min_glide;
  if (lowers_min_glide) min_glide = std::min(min_glide, collatz::Yield{count(), part, of}.min_glide_for(kGlidesOfUnit));
  return VerifyUnit::parse({{"goal", "verify"},
                            {"start", range.start.str()},
                            {"stop", range.stop.str()},
                            {"part", part},
                            {"parts", of},
                            {"min_glide", min_glide},
                            {"min_rise", thresholds.min_rise},
                            {"segments", segments_for(of)}});
}

std::uint64_t PartsConfig::segments_for(std::uint64_t of) const {
  if (segments) return *segments;
  const BigInt starts = count() / of;
  const auto within = [](const BigInt& count, std::uint64_t most) {
    return low_64_bits(std::clamp(count, BigInt{1}, BigInt{most}));
  };
  return std::max(
      within(starts >> kBitsOfShortestSegment, CollatzUnit::kDefaultSegments),
      within((starts + (BigInt{1} << kBitsOfAuditedSegment) - 1) >> kBitsOfAuditedSegment, CollatzUnit::kMaxSegments));
}

}  // namespace burro::server
