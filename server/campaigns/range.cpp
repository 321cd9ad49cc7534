// A Collatz range, cut into units as they are needed. Its answer covers the finished units before the first hole.
#include <fmt/core.h>

#include <boost/range/irange.hpp>

#include "server/campaigns/kinds.h"
#include "server/campaigns/range_config.h"
#include "support/errors.h"
#include "tools/charts/search_charts.h"
#include "worker/jobs/collatz/job.h"
#include "worker/jobs/collatz/kind.h"
#include "worker/jobs/collatz/spelling.h"
#include "workunits/result.h"

namespace burro::server {
namespace {

using Goal = CollatzUnit::Goal;

BigInt big_in(const Json& object, const std::string& key) { return BigInt{object.at(key).get<std::string>()}; }

BigInt size_of(const UnitRow& unit) { return big_in(unit.label, "stop") - big_in(unit.label, "start"); }

// The row's progress holds `cursor`, the first start that is in no unit, and the answer for the first `merged` units,
// which end at `frontier`.
class RangeCampaign final : public Campaign {
 public:
  using Campaign::Campaign;

  [[nodiscard]] const Kind& kind() const override { return collatz::kind(); }
  [[nodiscard]] Policy policy() const override { return range().policy; }

  void adopt(Json description, const std::filesystem::path& /*base*/) override {
    const RangeConfig next = RangeConfig::parse(description);
    const bool is_new = row_.progress.empty();
    if (!is_new && (next.goal != range().goal || next.start != range().start)) {
      throw InputError{R"("goal" and "start" cannot change; add another campaign for that)"};
    }
    if (!is_new && next.stop < cursor()) {
      throw InputError{fmt::format("units up to {} have been made, so the range cannot end earlier", cursor().str())};
    }
    row_.description = std::move(description);
    range_ = next;
    if (!is_new) return ledger_.save(row_);
    row_.progress["cursor"] = next.start.str();
    unmerge();
  }

  void make_units(std::int64_t wanted, const std::optional<std::string>& queue) override {
    const std::uint64_t count =
        queue == kCpusOnly ? range().cpu_unit_count.value_or(range().unit_count) : range().unit_count;
    for (; wanted > 0 && has_more_units(); --wanted) {
      const UnitRow unit = next_unit(count);
      if (queue && unit.queue != *queue) break;
      add(unit);
    }
    ledger_.save(row_);
  }

  void make_certain_units(const std::function<bool(const std::string&)>& was_made) override {
    const BigInt before = cursor();
    for (bool found = true; found && has_more_units();) {
      const std::vector<UnitRow> choices = next_units();
      const auto made =
          std::find_if(choices.begin(), choices.end(), [&](const UnitRow& unit) { return was_made(unit.digest); });
      found = made != choices.end();
      if (found) add(*made);
    }
    if (cursor() != before) ledger_.save(row_);
  }

  [[nodiscard]] bool has_more_units() const override { return cursor() < range().stop; }

  [[nodiscard]] std::string queue_of(const UnitRow& unit) const override {
    if (!range().cpu_unit_count) return Campaign::queue_of(unit);
    return std::string{size_of(unit) <= *range().cpu_unit_count ? kCpusOnly : kGpusOnly};
  }

  // A GPU does a CPU's unit in a moment.
  [[nodiscard]] std::string queue_to_hurry(const UnitRow& unit) const override {
    return range().cpu_unit_count && queue_of(unit) == kCpusOnly ? std::string{kAnyDevice} : queue_of(unit);
  }

  [[nodiscard]] std::set<std::string> queues() const override {
    std::set<std::string> all = Campaign::queues();
    for (const UnitRow& unit : next_units()) all.insert(unit.queue);
    return all;
  }

  [[nodiscard]] std::optional<AuditTrial> try_audit(const Target& target) const override {
    if (policy().audit_segments == 0) return std::nullopt;
    const CollatzUnit whole = range().unit_at(range().start, range().unit_count);
    const CollatzUnit segment{whole.goal, whole.start, whole.count / whole.segments, 1};
    collatz::SegmentSearches searches{target};
    searches.job_for(segment);  // this readies the device, which audits do only once
    const Stopwatch stopwatch;
    const std::unique_ptr<Job> job = searches.job_for(segment);
    while (!job->is_finished() && (stopwatch.elapsed() < Seconds{1} || job->progress().done == 0))
      job->advance(Seconds{0.01});
    const auto audited = static_cast<double>(std::min<std::uint64_t>(policy().audit_segments, whole.segments));
    return AuditTrial{audited * stopwatch.elapsed() / job->progress().fraction(), collatz::needs_of(whole)};
  }

  [[nodiscard]] Json summary_of(const Json& result) const override {
    return {{"records", result.at("records")},
            {"unresolved", result.at("unresolved")},
            {total_key(), result.value(total_key(), "0")}};
  }

  bool merge_finished_units(std::int64_t most) override {
    Json& progress = row_.progress;
    std::int64_t taken = 0;
    for (; taken < most; ++taken) {
      const std::optional<UnitRow> next = ledger_.unit(row_.id, progress.at("merged").get<std::int64_t>() + 1);
      if (!next || next->state != UnitState::kDone) break;
      collatz::append_records(progress["records"], next->summary.at("records"));
      for (const Json& start : next->summary.at("unresolved")) progress["unresolved"].push_back(start);
      progress[total_key()] = (big_in(progress, total_key()) + big_in(next->summary, total_key())).str();
      progress["frontier"] = next->label.at("stop");
      progress["merged"] = next->number;
    }
    if (taken > 0) ledger_.save(row_);
    return taken == most;
  }

  void unmerge() override {
    row_.progress.update({{"frontier", range().start.str()},
                          {"merged", 0},
                          {"records", Json::array()},
                          {"unresolved", Json::array()},
                          {total_key(), "0"}});
    ledger_.save(row_);
  }

  [[nodiscard]] Overview overview() const override {
    const RangeConfig& range = this->range();
    Json facts = answer();
    BigInt searched = cursor() - range.start;
    for (const UnitState state : kStatesOtherThanDone) {
      for (const UnitRow& unit : ledger_.units(row_.id, state)) searched -= size_of(unit);
    }
    Table table{.rows = {{"Goal", facts.at("goal")},
                         {"Start", facts.at("start")},
                         {"Frontier", facts.at("frontier")},
                         {"Stop", facts.at("stop")}}};
    if (const Json& best = facts.at("best"); !best.is_null()) {
      table.rows.push_back({"Best", fmt::format("{} has the {} {}", best.at("start").get<std::string>(),
                                                collatz::value_key(range.goal), collatz::value_in(best).str())});
    }
    if (collatz::has_total(range.goal)) table.rows.push_back({collatz::total_title(range.goal), facts.at(total_key())});
    for (const Json& start : facts.at("unresolved")) table.rows.push_back({"Unresolved", start});
    Table records = collatz::records_table(range.goal, facts.at("records"));
    add_contributors(records, "found by", units_of_records());
    facts["finders"] = finders();
    const auto length = static_cast<double>(range.stop - range.start);
    return {.fraction = static_cast<double>(searched) / length,
            .fraction_in = [length](const UnitRow& unit) { return static_cast<double>(size_of(unit)) / length; },
            .facts = facts,
            .tables = {table, records}};
  }

  [[nodiscard]] std::vector<Chart> charts() const override {
    if (row_.progress.at("records").empty()) return {};
    return {collatz::records_chart(range().goal, range().start, row_.progress.at("records"))};
  }

 private:
  [[nodiscard]] ExportedFiles files_of_answer() const override {
    const Goal goal = range().goal;
    Table units{.headings = {"unit", "start", "stop", "state", "best_start", "best_" + collatz::value_key(goal)}};
    if (collatz::has_total(goal)) units.headings.emplace_back(total_key());
    ledger_.for_each_unit(row_.id, [&](const UnitRow& unit) {
      std::vector<std::string>& cells = units.rows.emplace_back();
      cells = {std::to_string(unit.number), unit.label.at("start"), unit.label.at("stop"),
               std::string{kUnitStateNames.at(static_cast<std::size_t>(unit.state))}};
      if (unit.state == UnitState::kDone && !unit.summary.at("records").empty()) {
        const Json& best = unit.summary.at("records").back();
        cells.insert(cells.end(), {best.at("start"), collatz::value_in(best).str(), unit.summary.at(total_key())});
      }
      cells.resize(units.headings.size());
    });
    ExportedFiles files{{"range.json", answer().dump(1) + "\n"},
                        {"records.csv", collatz::records_table(goal, row_.progress.at("records")).csv()},
                        {"units.csv", units.csv()}};
    Table found{.headings = {"start", "unit", "user", "name", "host"}};
    for (const Json& finder : finders()) {
      found.rows.push_back({finder.at("start"), finder.at("unit").dump(), finder.at("user").dump(), finder.at("name"),
                            finder.at("host").dump()});
    }
    if (!found.rows.empty()) files["finders.csv"] = found.csv();
    return files;
  }

  [[nodiscard]] const RangeConfig& range() const {
    if (!range_) range_ = RangeConfig::parse(row_.description);
    return *range_;
  }

  [[nodiscard]] std::string total_key() const { return collatz::total_key(range().goal); }
  [[nodiscard]] BigInt cursor() const { return big_in(row_.progress, "cursor"); }

  [[nodiscard]] UnitRow next_unit(std::uint64_t count) const {
    const CollatzUnit unit = range().unit_at(cursor(), count);
    UnitRow row{.campaign = row_.id,
                .number = ledger_.last_number(row_.id) + 1,
                .text = unit.canonical().dump(),
                .digest = unit_digest(unit.canonical()),
                .needs = collatz::needs_of(unit),
                .label = {{"start", unit.start.str()}, {"stop", (unit.start + unit.count).str()}}};
    row.queue = queue_of(row);
    return row;
  }

  // The units that may come next, one of each size.
  [[nodiscard]] std::vector<UnitRow> next_units() const {
    if (!has_more_units()) return {};
    std::vector units{next_unit(range().unit_count)};
    if (range().cpu_unit_count) units.push_back(next_unit(*range().cpu_unit_count));
    return units;
  }

  void add(const UnitRow& unit) {
    ledger_.save(unit);
    row_.progress["cursor"] = unit.label.at("stop");
  }

  // The number of the unit that holds each record, the best first. Units lie in the order of their numbers.
  [[nodiscard]] std::vector<std::int64_t> units_of_records() const {
    const Json& records = row_.progress.at("records");
    const auto merged = boost::irange(std::int64_t{1}, row_.progress.at("merged").get<std::int64_t>() + 1);
    std::vector<std::int64_t> numbers;
    for (auto record = records.rbegin(); record != records.rend(); ++record) {
      numbers.push_back(*std::partition_point(merged.begin(), merged.end(), [&](std::int64_t number) {
        return big_in(ledger_.unit(row_.id, number).value().label, "stop") <= big_in(*record, "start");
      }));
    }
    return numbers;
  }

  // An entry for each record and each volunteer who returned it. The best record comes first, and its earliest finder.
  [[nodiscard]] Json finders() const {
    Json list = Json::array();
    auto record = row_.progress.at("records").rbegin();
    for (const std::int64_t unit : units_of_records()) {
      for (const Contribution& one : contributions_to(unit)) {
        list.push_back({{"start", record->at("start")},
                        {"unit", unit},
                        {"user", one.user},
                        {"name", one.user_name},
                        {"host", one.host}});
      }
      ++record;
    }
    return list;
  }

  // Returns the answer that a single run from the start to the frontier would give.
  [[nodiscard]] Json answer() const {
    const RangeConfig& range = this->range();
    const Json& records = row_.progress.at("records");
    Json answer{{"goal", CollatzUnit{.goal = range.goal}.goal_name()},
                {"start", range.start.str()},
                {"stop", range.stop.str()},
                {"frontier", row_.progress.at("frontier")},
                {"best", records.empty() ? Json{} : records.back()},
                {"records", records},
                {"unresolved", row_.progress.at("unresolved")}};
    if (collatz::has_total(range.goal)) answer[total_key()] = row_.progress.at(total_key());
    return answer;
  }

  mutable std::optional<RangeConfig> range_;  // parsed when it is first needed
};

}  // namespace

std::unique_ptr<Campaign> range_campaign(Ledger& ledger, CampaignRow row, CampaignFolder folder) {
  return std::make_unique<RangeCampaign>(ledger, std::move(row), std::move(folder));
}

}  // namespace burro::server
