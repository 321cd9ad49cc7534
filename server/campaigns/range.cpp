// A Collatz range, cut into units as they are needed. Its answer covers the finished units before the first hole.
#include <fmt/core.h>

#include "server/campaigns/kinds.h"
#include "support/errors.h"
#include "support/text.h"
#include "tools/charts/search_charts.h"
#include "worker/jobs/collatz/kind.h"
#include "worker/jobs/collatz/spelling.h"
#include "workunits/fields.h"
#include "workunits/result.h"

namespace burro::server {
namespace {

using Goal = CollatzUnit::Goal;

BigInt big_in(const Json& object, const char* key) { return BigInt{object.at(key).get<std::string>()}; }

double starts_per_second(const Json& description, const CollatzUnit& first) {
  constexpr std::array kFlops{64e12, 64e12, 15e9};
  const Json* device = find_field(description, "device");
  if (device == nullptr) {
    throw InputError{R"("unit_minutes" needs a "device": "h100", "h200", "cpu", or a rate from `burro bench`)"};
  }
  if (!device->is_string() || std::isdigit(static_cast<unsigned char>(trimmed(device->get<std::string>())[0])) != 0) {
    return float_field(description, "device", 1, 1e20F).value();
  }
  return kFlops.at(choice_field(description, "device", {"h100", "h200", "cpu"}).value()) /
         collatz::flops_per_start(first.goal, first.start);
}

std::uint64_t parse_unit_count(const Json& description, const CollatzUnit& first) {
  constexpr std::uint64_t kMost = std::uint64_t{1} << CollatzUnit::kCountBits;
  const std::optional<std::uint64_t> count = count_field(description, "unit_count", 1, kMost);
  const std::optional<float> minutes = float_field(description, "unit_minutes", 1e-6F, 1e5F);
  if (count.has_value() == minutes.has_value() || (count && find_field(description, "device") != nullptr)) {
    throw InputError{R"(give the size of a unit either as "unit_count", or as "unit_minutes" on a "device")"};
  }
  if (count) return *count;
  const double starts = 60 * *minutes * starts_per_second(description, first);
  return static_cast<std::uint64_t>(std::clamp(starts, 1.0, static_cast<double>(kMost)));
}

Policy range_policy(const Json& description) {
  Policy policy = Policy::parse(description);
  policy.audit_segments = count_field(description, "audit_segments", 0, CollatzUnit::kMaxSegments).value_or(0);
  return policy;
}

struct Range {
  Goal goal = Goal::kDelay;
  BigInt start;
  BigInt stop;
  std::uint64_t unit_count = 0;
  std::uint64_t segments = 0;

  static Range parse(const Json& description) {
    require_campaign_keys(description, {"goal", "start", "count", "stop", "unit_count", "unit_minutes", "device",
                                        "segments", "audit_segments"});
    const CollatzRange range = CollatzRange::parse(description);
    const Policy policy = range_policy(description);
    if (policy.copies == 1 && (range.goal != Goal::kDelay || policy.audit_segments == 0)) {
      throw InputError{
          R"("copies": 1 needs "audit_segments" and the goal delay; else nothing shows that work was done)"};
    }
    return {range.goal, range.start, range.stop,
            parse_unit_count(description, {.goal = range.goal, .start = range.start}), range.segments};
  }
};

// The row's progress holds `cursor`, the first start that is in no unit, and the answer for the first `merged` units,
// which end at `frontier`.
class RangeCampaign final : public Campaign {
 public:
  using Campaign::Campaign;

  [[nodiscard]] const Kind& kind() const override { return collatz::kind(); }
  [[nodiscard]] Policy policy() const override { return range_policy(row_.description); }

  void adopt(Json description, const std::filesystem::path& /*base*/) override {
    const Range range = Range::parse(description);
    if (row_.progress.empty()) {
      row_.progress = {{"cursor", range.start.str()}, {"frontier", range.start.str()}, {"merged", 0},
                       {"records", Json::array()},    {"unresolved", Json::array()},   {"total_delay", "0"}};
    } else if (range.goal != this->range().goal || range.start != this->range().start) {
      throw InputError{R"("goal" and "start" cannot change; add another campaign for that)"};
    }
    if (range.stop < cursor()) {
      throw InputError{fmt::format("units up to {} have been made, so the range cannot end earlier", cursor().str())};
    }
    row_.description = std::move(description);
    ledger_.save(row_);
  }

  void make_units(std::int64_t wanted) override {
    const Range range = this->range();
    for (; wanted > 0 && cursor() < range.stop; --wanted) {
      const auto count = low_64_bits(std::min(BigInt{range.unit_count}, range.stop - cursor()));
      const CollatzUnit unit{range.goal, cursor(), count, static_cast<std::uint32_t>(std::min(range.segments, count))};
      ledger_.save(UnitRow{.campaign = row_.id,
                           .number = ledger_.last_number(row_.id) + 1,
                           .text = unit.canonical().dump(),
                           .digest = unit_digest(unit.canonical()),
                           .needs = collatz::needs_of(unit),
                           .label = {{"start", unit.start.str()}, {"stop", (unit.start + count).str()}}});
      row_.progress["cursor"] = (unit.start + count).str();
    }
    ledger_.save(row_);
  }

  [[nodiscard]] bool has_more_units() const override { return cursor() < range().stop; }

  [[nodiscard]] Json summary_of(const Json& result) const override {
    return {{"records", result.at("records")},
            {"unresolved", result.at("unresolved")},
            {"total_delay", result.value("total_delay", "0")}};
  }

  bool merge_finished_units(std::int64_t most) override {
    Json& progress = row_.progress;
    std::int64_t taken = 0;
    for (; taken < most; ++taken) {
      const std::optional<UnitRow> next = ledger_.unit(row_.id, progress.at("merged").get<std::int64_t>() + 1);
      if (!next || next->state != UnitState::kDone) break;
      collatz::append_records(progress["records"], next->summary.at("records"));
      for (const Json& start : next->summary.at("unresolved")) progress["unresolved"].push_back(start);
      progress["total_delay"] = (big_in(progress, "total_delay") + big_in(next->summary, "total_delay")).str();
      progress["frontier"] = next->label.at("stop");
      progress["merged"] = next->number;
    }
    if (taken > 0) ledger_.save(row_);
    return taken == most;
  }

  [[nodiscard]] Overview overview() const override {
    const Range range = this->range();
    const Json facts = answer();
    BigInt searched = big_in(facts, "frontier") - range.start;
    for (const UnitRow& unit : ledger_.units(row_.id, UnitState::kDone, Ledger::kAll, row_.progress.at("merged"))) {
      searched += big_in(unit.label, "stop") - big_in(unit.label, "start");
    }
    Table table{.rows = {{"Goal", facts.at("goal")},
                         {"Start", facts.at("start")},
                         {"Frontier", facts.at("frontier")},
                         {"Stop", facts.at("stop")}}};
    if (const Json& best = facts.at("best"); !best.is_null()) {
      table.rows.push_back({"Best", fmt::format("{} has the {} {}", best.at("start").get<std::string>(),
                                                collatz::value_key(range.goal), collatz::value_in(best).str())});
    }
    if (range.goal == Goal::kDelay) table.rows.push_back({"Total delay", facts.at("total_delay")});
    for (const Json& start : facts.at("unresolved")) table.rows.push_back({"Unresolved", start});
    return {.fraction = static_cast<double>(searched) / static_cast<double>(range.stop - range.start),
            .facts = facts,
            .tables = {table, collatz::records_table(range.goal, facts.at("records"))}};
  }

  [[nodiscard]] std::vector<Chart> charts() const override {
    if (row_.progress.at("records").empty()) return {};
    return {collatz::records_chart(range().goal, range().start, row_.progress.at("records"))};
  }

  [[nodiscard]] std::map<std::string, std::string> exported_files() const override {
    const Goal goal = range().goal;
    Table units{.headings = {"unit", "start", "stop", "state", "best_start", "best_" + collatz::value_key(goal)}};
    if (goal == Goal::kDelay) units.headings.emplace_back("total_delay");
    ledger_.for_each_unit(row_.id, [&](const UnitRow& unit) {
      std::vector<std::string>& cells = units.rows.emplace_back();
      cells = {std::to_string(unit.number), unit.label.at("start"), unit.label.at("stop"),
               std::string{kUnitStateNames.at(static_cast<std::size_t>(unit.state))}};
      if (unit.state == UnitState::kDone && !unit.summary.at("records").empty()) {
        const Json& best = unit.summary.at("records").back();
        cells.insert(cells.end(), {best.at("start"), collatz::value_in(best).str(), unit.summary.at("total_delay")});
      }
      cells.resize(units.headings.size());
    });
    return {{"range.json", answer().dump(1) + "\n"},
            {"records.csv", collatz::records_table(goal, row_.progress.at("records")).csv()},
            {"units.csv", units.csv()}};
  }

 private:
  [[nodiscard]] Range range() const { return Range::parse(row_.description); }
  [[nodiscard]] BigInt cursor() const { return big_in(row_.progress, "cursor"); }

  // Returns the answer that a single run from the start to the frontier would give.
  [[nodiscard]] Json answer() const {
    const Range range = this->range();
    const Json& records = row_.progress.at("records");
    Json answer{{"goal", CollatzUnit{.goal = range.goal}.goal_name()},
                {"start", range.start.str()},
                {"stop", range.stop.str()},
                {"frontier", row_.progress.at("frontier")},
                {"best", records.empty() ? Json{} : records.back()},
                {"records", records},
                {"unresolved", row_.progress.at("unresolved")}};
    if (range.goal == Goal::kDelay) answer["total_delay"] = row_.progress.at("total_delay");
    return answer;
  }
};

}  // namespace

std::unique_ptr<Campaign> range_campaign(Ledger& ledger, CampaignRow row, CampaignFolder folder) {
  return std::make_unique<RangeCampaign>(ledger, std::move(row), std::move(folder));
}

}  // namespace burro::server
