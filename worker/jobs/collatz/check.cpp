#include "worker/jobs/collatz/check.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <numeric>
#include <random>

#include "support/text.h"
#include "worker/jobs/collatz/goal_type.h"
#include "worker/run/target_choice.h"

namespace burro::collatz {
namespace {

std::string audit(const Json& result, std::uint64_t segments, SegmentSearches& searches) {
  const GoalType& type = type_in(result.at("unit"));
  std::vector<std::uint32_t> all(result.at("segments").size());
  std::iota(all.begin(), all.end(), 0);
  std::vector<std::uint32_t> chosen;
  std::sample(all.begin(), all.end(), std::back_inserter(chosen), segments, std::random_device{});
  for (const std::uint32_t index : chosen) {
    try {
      type.audit_segment(result, index, searches);
    } catch (const WrongResult&) {
      if (!searches.target().device) throw;
      SegmentSearches on_cpu{choose_target("cpu")};  // a faulty GPU of our own must condemn nobody
      type.audit_segment(result, index, on_cpu);
    }
  }
  constexpr std::size_t kMostNamed = 16;
  return fmt::format("{} of {} segments were searched again, and agree{}", chosen.size(), all.size(),
                     chosen.size() > kMostNamed ? "" : fmt::format(": {}", fmt::join(chosen, ", ")));
}

}  // namespace

BigInt decimal(const Json& value) {
  constexpr std::size_t kMostDigits = 1000;
  const auto& text = value.get_ref<const std::string&>();
  const bool is_decimal = !text.empty() && text.size() <= kMostDigits && (text == "0" || text.front() != '0') &&
                          text.find_first_not_of("0123456789") == std::string::npos;
  if (!is_decimal) throw WrongResult{excerpt(text) + " is not a number"};
  return BigInt{text};
}

void require_same(std::uint32_t segment, const Json& claimed, const Json& found, std::string_view what) {
  if (claimed == found) return;
  constexpr std::size_t kLongest = 2000;
  throw WrongResult{fmt::format("segment {}: a new search gives {} {}, not {}", segment, what,
                                found.dump().substr(0, kLongest), claimed.dump().substr(0, kLongest))};
}

std::string check(const Json& result, const ResultFiles& /*files*/) { return type_in(result.at("unit")).check(result); }

Audit make_audit(const Target& target) {
  return [searches = std::make_shared<SegmentSearches>(target)](const Json& result, std::uint64_t segments) {
    return audit(result, segments, *searches);
  };
}

}  // namespace burro::collatz
