// Checks the result of a goal that keeps records.
#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "kernels/collatz/twin.h"
#include "worker/jobs/collatz/check.h"
#include "worker/jobs/collatz/spelling.h"

namespace burro::collatz {
namespace {

// Goes through the segments in order, and through the records and unresolved starts beside them.
class ClaimWalker {
 public:
  explicit ClaimWalker(const Json& result)
      : result_{result}, unit_{CollatzUnit::parse(result.at("unit"))}, records_{list_in(result.at("records"))} {}

  std::string check() {
    const bool has_totals = has_total(unit_.goal);
    require_claim(unit_.canonical() == result_.at("unit"), "its unit is not in canonical form");
    require_claim(result_.size() == (has_totals ? 7 : 6), "it has too many fields, or too few");
    const Json& segments = list_in(result_.at("segments"));
    require_claim(segments.size() == unit_.segments,
                  fmt::format("it has {} segments, and its unit asks for {}", segments.size(), unit_.segments));
    check_unresolved();
    BigInt total;
    for (std::uint32_t i = 0; i < unit_.segments; ++i) {
      try {
        total += check_segment(segments[i], unit_.start + unit_.segment_offset(i),
                               unit_.start + unit_.segment_offset(i + 1));
      } catch (const WrongResult& error) {
        throw WrongResult{fmt::format("segment {}: {}", i, error.what())};
      }
    }
    require_claim(next_record_ == records_.size(), "a record lies outside the range, or out of order");
    require_claim(result_.at("best") == (records_.empty() ? Json{} : records_.back()),
                  "its best is not its last record");
    require_claim(!has_totals || decimal(result_.at(total_key(unit_.goal))) == total,
                  "its total is not the sum of its segments'");
    return fmt::format("{} claimed starts are right, and the {} segments add up", recomputed_, unit_.segments);
  }

 private:
  struct Claim {
    BigInt start;
    BigInt value;
  };

  [[nodiscard]] bool counts(const BigInt& start) const {
    return unit_.goal == Goal::kDelay || counts_for_descent(integer_modulus(start, 9U));
  }

  void check_unresolved() {
    for (const Json& entry : list_in(result_.at("unresolved"))) {
      const BigInt start = decimal(entry);
      const bool is_in_order = start >= (unresolved_.empty() ? unit_.start : *unresolved_.rbegin() + 1);
      require_claim(
          is_in_order && start < unit_.start + unit_.count && counts(start) && !measure(unit_.goal, start, kStepLimit),
          fmt::format("{} is not an unresolved start of its range", start.str()));
      unresolved_.insert(start);
    }
  }

  Claim recomputed(const Json& claim, const BigInt& begin, const BigInt& end) {
    const BigInt start = decimal(claim.at("start"));
    if (start < begin || start >= end || !counts(start))
      throw WrongResult{"the start " + start.str() + " does not belong there"};
    const std::optional<BigInt> value = measure(unit_.goal, start, kStepLimit);
    if (!value || claim != spelled(unit_.goal, start, *value)) {
      throw WrongResult{fmt::format("the start {} has the {} {}, not what is claimed", start.str(),
                                    value_key(unit_.goal), value ? value->str() : "of an endless path")};
    }
    ++recomputed_;
    return {start, *value};
  }

  // Gives the segment's total.
  BigInt check_segment(const Json& segment, const BigInt& begin, const BigInt& end) {
    require_claim(segment.size() == (has_total(unit_.goal) ? 2 : 1), "it has too many fields, or too few");
    BigInt total = has_total(unit_.goal) ? decimal(segment.at(total_key(unit_.goal))) : 0;
    BigInt first = begin;
    while (first < end && (!counts(first) || unresolved_.contains(first))) ++first;
    require_claim(segment.at("best").is_null() == (first == end),
                  "it must have a best if, and only if, a start counts");
    if (first == end) {
      require_claim(total == 0, "it has a total, but no start");
      return total;
    }
    const Claim best = recomputed(segment.at("best"), begin, end);
    const BigInt share = share_of_total(unit_.goal, best.value);
    require_claim(total >= share && total <= share * (end - begin), "its total does not fit its best");
    for (; next_record_ < records_.size() && decimal(records_[next_record_].at("start")) < end; ++next_record_) {
      const Claim record = recomputed(records_[next_record_], begin, best.start + 1);
      require_claim(last_record_ ? record.start > last_record_->start && record.value > last_record_->value
                                 : record.start == first,
                    "the records do not rise from the first start");
      require_claim(record.value < best.value || record.start == best.start, "a record is as good as its best");
      last_record_ = record;
    }
    require_claim(last_record_ && last_record_->value >= best.value, "its best is missing from the records");
    return total;
  }

  const Json& result_;
  CollatzUnit unit_;
  const Json& records_;
  std::set<BigInt> unresolved_;
  std::size_t next_record_ = 0;
  std::optional<Claim> last_record_;
  std::size_t recomputed_ = 0;
};

}  // namespace

std::string check_records(const Json& result) { return ClaimWalker{result}.check(); }

void audit_records(const Json& result, std::uint32_t index, SegmentSearches& searches) {
  const CollatzUnit part = CollatzUnit::parse(result.at("unit")).segment(index);
  const Json truth = answer_of(*searches.job_for(part));
  require_same(index, result.at("segments").at(index), truth.at("segments").at(0), "the segment");

  const auto is_inside = [&](const Json& start) {
    return decimal(start) >= part.start && decimal(start) < part.start + part.count;
  };
  Json unresolved = Json::array();
  std::copy_if(result.at("unresolved").begin(), result.at("unresolved").end(), std::back_inserter(unresolved),
               is_inside);
  require_same(index, unresolved, truth.at("unresolved"), "the unresolved starts");

  Json claimed = Json::array();
  Json found = Json::array();
  for (const Json& record : result.at("records")) {
    if (decimal(record.at("start")) < part.start) found.push_back(record);
    if (decimal(record.at("start")) < part.start + part.count) claimed.push_back(record);
  }
  append_records(found, truth.at("records"));
  require_same(index, claimed, found, "the records");
}

}  // namespace burro::collatz
