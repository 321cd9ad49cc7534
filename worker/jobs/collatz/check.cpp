#include "worker/jobs/collatz/check.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <numeric>
#include <random>
#include <set>

#include "kernels/collatz/twin.h"
#include "support/text.h"
#include "worker/jobs/collatz/job.h"
#include "worker/jobs/collatz/spelling.h"
#include "worker/run/target_choice.h"

namespace burro::collatz {
namespace {

BigInt decimal(const Json& value) {
  constexpr std::size_t kMostDigits = 1000;
  const auto& text = value.get_ref<const std::string&>();
  const bool is_decimal = !text.empty() && text.size() <= kMostDigits && (text == "0" || text.front() != '0') &&
                          text.find_first_not_of("0123456789") == std::string::npos;
  if (!is_decimal) throw WrongResult{excerpt(text) + " is not a number"};
  return BigInt{text};
}

// Goes through the segments in order, and through the records and unresolved starts beside them.
class ClaimWalker {
 public:
  explicit ClaimWalker(const Json& result)
      : result_{result},
        unit_{CollatzUnit::parse(result.at("unit"))},
        goal_{spec_for(unit_).goal},
        records_{list_in(result.at("records"))} {}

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
    return goal_ == Goal::kDelay || counts_for_descent(integer_modulus(start, 9U));
  }

  void check_unresolved() {
    for (const Json& entry : list_in(result_.at("unresolved"))) {
      const BigInt start = decimal(entry);
      const bool is_in_order = start >= (unresolved_.empty() ? unit_.start : *unresolved_.rbegin() + 1);
      require_claim(
          is_in_order && start < unit_.start + unit_.count && counts(start) && !measure(goal_, start, kStepLimit),
          fmt::format("{} is not an unresolved start of its range", start.str()));
      unresolved_.insert(start);
    }
  }

  Claim recomputed(const Json& claim, const BigInt& begin, const BigInt& end) {
    const BigInt start = decimal(claim.at("start"));
    if (start < begin || start >= end || !counts(start))
      throw WrongResult{"the start " + start.str() + " does not belong there"};
    const std::optional<BigInt> value = measure(goal_, start, kStepLimit);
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
    const BigInt share = share_of_total(goal_, best.value);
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
  Goal goal_;
  const Json& records_;
  std::set<BigInt> unresolved_;
  std::size_t next_record_ = 0;
  std::optional<Claim> last_record_;
  std::size_t recomputed_ = 0;
};

Json search(const CollatzUnit& unit, SegmentSearches& searches) {
  const std::unique_ptr<Job> job = searches.job_for(unit);
  while (!job->is_finished()) job->advance(Seconds{1});
  return job->answer();
}

void audit_segment(const Json& result, const CollatzUnit& unit, std::uint32_t index, SegmentSearches& searches) {
  const CollatzUnit part{.goal = unit.goal,
                         .start = unit.start + unit.segment_offset(index),
                         .count = unit.segment_offset(index + 1) - unit.segment_offset(index),
                         .segments = 1};
  const Json truth = search(part, searches);
  const auto require_same = [&](const Json& claimed, const Json& found, std::string_view what) {
    if (claimed == found) return;
    throw WrongResult{
        fmt::format("segment {}: a new search gives {} {}, not {}", index, what, found.dump(), claimed.dump())};
  };
  require_same(result.at("segments").at(index), truth.at("segments").at(0), "the segment");

  const auto is_inside = [&](const Json& start) {
    return decimal(start) >= part.start && decimal(start) < part.start + part.count;
  };
  Json unresolved = Json::array();
  std::copy_if(result.at("unresolved").begin(), result.at("unresolved").end(), std::back_inserter(unresolved),
               is_inside);
  require_same(unresolved, truth.at("unresolved"), "the unresolved starts");

  Json claimed = Json::array();
  Json found = Json::array();
  for (const Json& record : result.at("records")) {
    if (decimal(record.at("start")) < part.start) found.push_back(record);
    if (decimal(record.at("start")) < part.start + part.count) claimed.push_back(record);
  }
  append_records(found, truth.at("records"));
  require_same(claimed, found, "the records");
}

std::string audit(const Json& result, std::uint64_t segments, SegmentSearches& searches) {
  const CollatzUnit unit = CollatzUnit::parse(result.at("unit"));
  std::vector<std::uint32_t> all(unit.segments);
  std::iota(all.begin(), all.end(), 0);
  std::vector<std::uint32_t> chosen;
  std::sample(all.begin(), all.end(), std::back_inserter(chosen), segments, std::random_device{});
  for (const std::uint32_t index : chosen) {
    try {
      audit_segment(result, unit, index, searches);
    } catch (const WrongResult&) {
      if (!searches.target().device) throw;
      SegmentSearches on_cpu{choose_target("cpu")};  // a faulty GPU of our own must condemn nobody
      audit_segment(result, unit, index, on_cpu);
    }
  }
  constexpr std::size_t kMostNamed = 16;
  return fmt::format("{} of {} segments were searched again, and agree{}", chosen.size(), unit.segments,
                     chosen.size() > kMostNamed ? "" : fmt::format(": {}", fmt::join(chosen, ", ")));
}

}  // namespace

std::string check(const Json& result, const ResultFiles& /*files*/) { return ClaimWalker{result}.check(); }

Audit make_audit(const Target& target) {
  return [searches = std::make_shared<SegmentSearches>(target)](const Json& result, std::uint64_t segments) {
    return audit(result, segments, *searches);
  };
}

}  // namespace burro::collatz
