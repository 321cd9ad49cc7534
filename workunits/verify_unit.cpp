#include "workunits/verify_unit.h"

#include <fmt/ranges.h>

#include <nlohmann/json.hpp>

#include "support/errors.h"
#include "workunits/fields.h"

namespace burro {
namespace {

void require_short_lists(const VerifyUnit& unit) {
  const collatz::Yield yield = unit.yield();
  const double glides = yield.glides(unit.min_glide);
  const double peaks = yield.peaks(unit.min_rise);
  if (glides + peaks <= VerifyUnit::kMostListed) return;
  constexpr double kHalf = VerifyUnit::kMostListed / 2;
  std::vector<std::string> enough;
  if (glides > kHalf) enough.push_back(fmt::format(R"("min_glide": {})", yield.min_glide_for(kHalf)));
  if (peaks > kHalf) enough.push_back(fmt::format(R"("min_rise": {})", yield.min_rise_for(kHalf)));
  throw InputError{
      fmt::format(R"(this unit would list about {:.3g} starts, and the limit is {}; give {}, or more "parts")",
                  glides + peaks, VerifyUnit::kMostListed, fmt::join(enough, " and "))};
}

}  // namespace

void VerifyUnit::require_range(const BigInt& start, const BigInt& count) {
  if (start >> kLeastStartBits == 0) {
    throw InputError{fmt::format(
        R"(the goal verify needs a "start" of at least 2^{}; glide and converge take lower ones)", kLeastStartBits)};
  }
  if (count >> kLeastCountBits == 0 || count > BigInt{1} << kCountBits) {
    throw InputError{fmt::format("the goal verify needs a range of 2^{} to 2^{} starts", kLeastCountBits, kCountBits)};
  }
}

VerifyUnit VerifyUnit::parse(const Json& object) {
  require_collatz_keys(object, {kKeys.begin(), kKeys.end()});
  const CollatzRange range = CollatzRange::parse(object);
  const auto threshold = [&](std::string_view key, std::uint32_t least, std::uint32_t usual) {
    return static_cast<std::uint32_t>(count_field(object, key, least, kMaxThreshold).value_or(usual));
  };
  VerifyUnit unit{.start = range.start,
                  .count = range.stop - range.start,
                  .part = count_field(object, "part", 1, kMaxParts).value_or(1),
                  .parts = count_field(object, "parts", 1, kMaxParts).value_or(1),
                  .min_glide = threshold("min_glide", kLeastMinGlide, kDefaultMinGlide),
                  .min_rise = threshold("min_rise", kLeastMinRise, kDefaultMinRise),
                  .segments = range.segments};
  if (unit.part > unit.parts) {
    throw InputError{
        fmt::format(R"("part" is {}, and must be from 1 to "parts", which is {})", unit.part.str(), unit.parts.str())};
  }
  require_short_lists(unit);
  return unit;
}

Json VerifyUnit::canonical() const {
  Json object{{"kind", CollatzUnit::kKind},
              {"goal", name_of(collatz::Goal::kVerify)},
              {"start", start.str()},
              {"count", count.str()}};
  if (part != 1) object["part"] = part.str();
  if (parts != 1) object["parts"] = parts.str();
  if (min_glide != kDefaultMinGlide) object["min_glide"] = min_glide;
  if (min_rise != kDefaultMinRise) object["min_rise"] = min_rise;
  if (segments != CollatzUnit::kDefaultSegments) object["segments"] = segments;
  return object;
}

VerifyUnit VerifyUnit::segment(std::uint32_t index) const {
  return {start, count, (part - 1) * segments + index + 1, parts * segments, min_glide, min_rise, 1};
}

const collatz::Partition& VerifyUnit::partition() const {
  return collatz::Partition::at_depth(collatz::class_depth(count));
}

}  // namespace burro
