// Checks the result of `verify`.
#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>

#include "kernels/collatz/twin.h"
#include "worker/jobs/collatz/check.h"
#include "worker/jobs/collatz/list_tally.h"

namespace burro::collatz {
namespace {

constexpr std::array kLists{"glides", "peaks", "unresolved"};

BigInt listed_start(const Json& entry) { return decimal(entry.is_object() ? entry.at("start") : entry); }

// Walks each start that the result names, and tallies them as a search would have.
class ListWalker {
 public:
  explicit ListWalker(const Json& result) : result_{result}, unit_{VerifyUnit::parse(result.at("unit"))} {
    for (std::uint32_t i = 0; i <= unit_.segments; ++i)
      edges_.push_back(unit_.partition().rank_at((unit_.part - 1) * unit_.segments + i, unit_.parts * unit_.segments));
  }

  std::string check() {
    require_claim(unit_.canonical() == result_.at("unit"), "its unit is not in canonical form");
    require_claim(result_.size() == 7, "it has too many fields, or too few");
    for (const char* list : kLists) {
      for (const Json& entry : list_in(result_.at(list))) walk(listed_start(entry));
    }
    check_the_lists();
    check_the_totals();
    return fmt::format("{} listed starts are right, and the {} segments add up", falls_.size(), unit_.segments);
  }

 private:
  void walk(const BigInt& start) {
    if (falls_.contains(start)) return;
    const std::optional<std::uint64_t> rank = unit_.partition().rank_of(start);
    const bool belongs = start >= unit_.start && start < unit_.start + unit_.count &&
                         counts_for_descent(integer_modulus(start, 9U)) &&
                         Classes{edges_.front(), edges_.back() - edges_.front()}.holds(rank);
    if (!rank || !belongs) throw WrongResult{"the start " + start.str() + " does not belong to its part"};
    const std::optional<Fall>& fall = falls_[start] = fall_of(start, kStepLimit);
    const auto segment = static_cast<std::size_t>(std::ranges::upper_bound(edges_, *rank) - edges_.begin() - 1);
    if (fall) listed_excess_[segment] += share_of_total(Goal::kVerify, fall->glide);
  }

  // This also finds a start that is named twice or out of order, or is missing from one list and not from the other.
  void check_the_lists() const {
    Findings findings;
    for (const auto& [start, fall] : falls_) findings.listed.push_back({start, fall});
    ListTally tally{unit_};
    tally.add(0, findings);
    const Json truth = tally.answer();
    for (const char* list : kLists) {
      const Json& claimed = result_.at(list);
      const Json& found = truth.at(list);
      const auto [wrong, right] = std::mismatch(claimed.begin(), claimed.end(), found.begin(), found.end());
      if (wrong == claimed.end() && right == found.end()) continue;
      throw WrongResult{fmt::format(R"("{}" has {} where a walk of its starts gives {})", list,
                                    wrong == claimed.end() ? "nothing" : wrong->dump().substr(0, 400),
                                    right == found.end() ? "nothing" : right->dump())};
    }
  }

  void check_the_totals() {
    const Json& segments = list_in(result_.at("segments"));
    require_claim(segments.size() == unit_.segments,
                  fmt::format("it has {} segments, and its unit asks for {}", segments.size(), unit_.segments));
    BigInt sum;
    for (std::size_t i = 0; i < segments.size(); ++i) {
      const BigInt total = decimal(segments[i].at("total_excess"));
      const bool all_is_listed = unit_.min_glide == VerifyUnit::kLeastMinGlide || edges_[i] == edges_[i + 1];
      if (segments[i].size() != 1) throw WrongResult{fmt::format("segment {}: it has too many fields", i)};
      if (total < listed_excess_[i] || (all_is_listed && total != listed_excess_[i]) || bit_length(total) > 64)
        throw WrongResult{fmt::format("segment {}: its total does not fit its listed starts", i)};
      sum += total;
    }
    require_claim(decimal(result_.at("total_excess")) == sum, "its total is not the sum of its segments'");
  }

  const Json& result_;
  VerifyUnit unit_;
  std::vector<std::uint64_t> edges_;  // the first class of each segment, and the end of the last
  std::map<BigInt, std::optional<Fall>> falls_;
  std::vector<std::uint64_t> listed_excess_ = std::vector<std::uint64_t>(unit_.segments);
};

}  // namespace

std::string check_lists(const Json& result) { return ListWalker{result}.check(); }

void audit_lists(const Json& result, std::uint32_t index, SegmentSearches& searches) {
  const VerifyUnit segment = VerifyUnit::parse(result.at("unit")).segment(index);
  const Json truth = answer_of(*searches.job_for(segment));
  require_same(index, result.at("segments").at(index), truth.at("segments").at(0), "the segment");
  const Classes classes = segment.classes();
  for (const char* list : kLists) {
    Json claimed = Json::array();
    for (const Json& entry : result.at(list)) {
      if (classes.holds(segment.partition().rank_of(listed_start(entry)))) claimed.push_back(entry);
    }
    require_same(index, claimed, truth.at(list), fmt::format(R"(the list "{}")", list));
  }
}

}  // namespace burro::collatz
