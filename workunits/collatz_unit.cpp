#include "workunits/collatz_unit.h"

#include <fmt/core.h>

#include <algorithm>
#include <boost/algorithm/string/split.hpp>
#include <nlohmann/json.hpp>

#include "support/errors.h"
#include "support/text.h"
#include "workunits/fields.h"
#include "workunits/verify_unit.h"

namespace burro {
namespace {

void require(bool condition, const std::string& message) {
  if (!condition) throw InputError{message};
}

BigInt parse_count(const Json& object, const BigInt& start) {
  const std::optional<BigInt> count = whole_number_field(object, "count");
  const std::optional<BigInt> stop = whole_number_field(object, "stop");
  require(count || stop, R"("count" (or "stop") is missing)");
  require(!count || *count >= 1, R"("count" must be at least 1)");
  require(!stop || *stop > start, R"("stop" must be above "start"; the range ends just before it)");
  require(!count || !stop || start + *count == *stop, R"("count" and "stop" disagree; give only one of them)");
  return count ? *count : *stop - start;
}

}  // namespace

collatz::Goal collatz_goal_in(const Json& object) {
  return static_cast<collatz::Goal>(
      choice_field(object, "goal", {collatz::kGoalNames.begin(), collatz::kGoalNames.end()}).value_or(0));
}

void require_collatz_keys(const Json& object, std::vector<std::string_view> keys_of_goal) {
  keys_of_goal.insert(keys_of_goal.begin(), {"kind", "goal", "start", "count", "stop", "segments", "arithmetic"});
  require_known_keys(object, keys_of_goal);
  require(whole_number_field(object, "arithmetic").value_or(1) == 1,
          R"(this version of Burro only knows "arithmetic": 1)");
}

CollatzRange CollatzRange::parse(const Json& object) {
  const std::optional<BigInt> start = whole_number_field(object, "start");
  require(start.has_value(), R"("start" is missing)");
  require(*start >= 1, R"("start" must be at least 1)");
  const BigInt stop = *start + parse_count(object, *start);
  require(stop <= BigInt{1} << CollatzUnit::kStopBits,
          fmt::format("the range goes past the limit of 2^{}", CollatzUnit::kStopBits));
  const collatz::Goal goal = collatz_goal_in(object);
  if (goal == collatz::Goal::kVerify) VerifyUnit::require_range(*start, stop - *start);
  const std::optional<std::uint64_t> segments = count_field(object, "segments", 1, CollatzUnit::kMaxSegments);
  return {.goal = goal,
          .start = *start,
          .stop = stop,
          .segments = static_cast<std::uint32_t>(segments.value_or(CollatzUnit::kDefaultSegments))};
}

CollatzUnit CollatzUnit::parse(const Json& object) {
  for (const std::string_view key : VerifyUnit::kKeys)
    require(find_field(object, key) == nullptr, fmt::format(R"("{}" needs "goal": "verify")", key));
  require_collatz_keys(object, {});
  const CollatzRange range = CollatzRange::parse(object);
  const BigInt count = range.stop - range.start;
  require(count <= BigInt{1} << kCountBits,
          fmt::format("the range has more than 2^{} starts; cut it into several units", kCountBits));
  return {.goal = range.goal,
          .start = range.start,
          .count = static_cast<std::uint64_t>(count),
          .segments = static_cast<std::uint32_t>(std::min(BigInt{range.segments}, count))};
}

Json CollatzUnit::canonical() const {
  Json object{{"kind", kKind}, {"start", start.str()}, {"count", std::to_string(count)}};
  if (goal != Goal::kDelay) object["goal"] = goal_name();
  if (segments != std::min<std::uint64_t>(kDefaultSegments, count)) object["segments"] = segments;
  return object;
}

std::string_view CollatzUnit::goal_name() const { return collatz::name_of(goal); }

std::uint64_t CollatzUnit::segment_offset(std::uint32_t index) const {
  return count / segments * index + count % segments * index / segments;
}

std::optional<Json> collatz_unit_from_name(std::string_view name) {
  std::vector<std::string> parts;
  boost::split(parts, lower_case(name), [](char letter) { return letter == '_'; });
  // BOINC names a task after its unit, with the number of the copy added.
  if (parts.size() < 4 || parts.size() > 5 || parts[0] != "solo" || parts[1] != "collatz") return std::nullopt;
  const auto is_number = [](const std::string& part) {
    return !part.empty() && part.find_first_not_of("0123456789") == std::string::npos;
  };
  if (!std::all_of(parts.begin() + 2, parts.end(), is_number)) return std::nullopt;
  return Json{{"kind", CollatzUnit::kKind}, {"start", parts[2]}, {"count", parts[3]}};
}

}  // namespace burro
