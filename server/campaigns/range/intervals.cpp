// A range whose units are intervals of starts. Its answer covers the finished units before the first hole.
#include <fmt/core.h>

#include <boost/range/irange.hpp>

#include "server/campaigns/range/candidates.h"
#include "server/campaigns/range/intervals_config.h"
#include "server/campaigns/range/range_campaign.h"
#include "support/errors.h"
#include "tools/charts/search_charts.h"
#include "worker/jobs/collatz/spelling.h"

namespace burro::server {
namespace {

BigInt size_of(const UnitRow& unit) { return big_in(unit.label, "stop") - big_in(unit.label, "start"); }

// The row's progress holds `cursor`, the first start that is in no unit, and the answer for the merged units, which end
// at `frontier`.
class IntervalsCampaign final : public RangeCampaign {
 public:
  using RangeCampaign::RangeCampaign;

  [[nodiscard]] Policy policy() const override { return range().policy; }

  void adopt(Json description, const std::filesystem::path& /*base*/) override {
    const IntervalsConfig next = IntervalsConfig::parse(description);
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

  [[nodiscard]] bool has_more_units() const override { return cursor() < range().stop; }

  [[nodiscard]] Json summary_of(const Json& result) const override {
    return {{"records", result.at("records")},
            {"unresolved", result.at("unresolved")},
            {total_key(), result.value(total_key(), "0")}};
  }

  // Finished units beyond the frontier count too, or one slow unit would make records common.
  [[nodiscard]] bool holds_record(const Json& result) const override {
    if (result.at("records").empty()) return false;
    const Json& best = result.at("records").back();
    const auto is_beaten_in = [&](const Json& records) {
      return std::any_of(records.begin(), records.end(), [&](const Json& other) { return overshadows(other, best); });
    };
    if (is_beaten_in(row_.progress.at("records"))) return false;
    for (std::int64_t number = merged() + 1;; ++number) {
      const std::optional<UnitRow> unit = ledger_.unit(row_.id, number);
      if (!unit || big_in(unit->label, "stop") > collatz::start_in(best)) return true;
      if (unit->state == UnitState::kDone && is_beaten_in(unit->summary.at("records"))) return false;
    }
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
    const IntervalsConfig& range = this->range();
    Json facts = answer();
    BigInt searched = cursor() - range.start;
    for_each_unfinished_unit([&](const UnitRow& unit) { searched -= size_of(unit); });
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
    const std::vector<Find> finds = this->finds();
    add_finders(records, finds);
    facts["finders"] = finders_of(finds);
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

  [[nodiscard]] ExportedFiles files_of_answer() const override {
    ExportedFiles files{{"range.json", answer().dump(1) + "\n"},
                        {"records.csv", collatz::records_table(range().goal, row_.progress.at("records")).csv()}};
    add_finders(files, finds());
    return files;
  }

  [[nodiscard]] StreamedFiles tables_of_units() const override {
    return {{"units.csv", [this](const ByteSink& sink) { write_units(sink); }}};
  }

 private:
  [[nodiscard]] bool has_units_for_cpus() const override { return range().cpu_unit_count.has_value(); }
  [[nodiscard]] bool is_for_cpus(const UnitRow& unit) const override {
    return size_of(unit) <= *range().cpu_unit_count;
  }

  [[nodiscard]] UnitRow next_unit(Size size) const override {
    const std::uint64_t count = size == Size::kFull ? range().unit_count : *range().cpu_unit_count;
    const CollatzUnit unit = range().unit_at(cursor(), count);
    return row_for(unit, {{"start", unit.start.str()}, {"stop", (unit.start + unit.count).str()}});
  }

  std::int64_t add(const UnitRow& unit) override {
    ledger_.save(unit);
    row_.progress["cursor"] = unit.label.at("stop");
    return 1;
  }

  void merge(const UnitRow& unit) override {
    Json& progress = row_.progress;
    collatz::append_records(progress["records"], unit.summary.at("records"));
    progress[total_key()] = (big_in(progress, total_key()) + big_in(unit.summary, total_key())).str();
    progress["frontier"] = unit.label.at("stop");
  }

  [[nodiscard]] RangeUnit first_full_unit() const override {
    return range().unit_at(range().start, range().unit_count);
  }

  [[nodiscard]] const IntervalsConfig& range() const {
    if (!range_) range_ = IntervalsConfig::parse(row_.description);
    return *range_;
  }

  [[nodiscard]] std::string total_key() const { return collatz::total_key(range().goal); }
  [[nodiscard]] BigInt cursor() const { return big_in(row_.progress, "cursor"); }

  // The records, the best first. Units lie in the order of their numbers.
  [[nodiscard]] std::vector<Find> finds() const {
    const Json& records = row_.progress.at("records");
    const auto numbers = boost::irange(std::int64_t{1}, merged() + 1);
    std::vector<Find> finds;
    for (auto record = records.rbegin(); record != records.rend(); ++record) {
      const auto is_before = [&](std::int64_t number) {
        return big_in(ledger_.unit(row_.id, number).value().label, "stop") <= big_in(*record, "start");
      };
      finds.push_back({record->at("start"), *std::partition_point(numbers.begin(), numbers.end(), is_before)});
    }
    return finds;
  }

  // Returns the answer that a single run from the start to the frontier would give.
  [[nodiscard]] Json answer() const {
    const IntervalsConfig& range = this->range();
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

  void write_units(const ByteSink& sink) const {
    std::vector<std::string> headings{"unit", "start", "stop", "state", "best_start"};
    headings.push_back("best_" + collatz::value_key(range().goal));
    if (collatz::has_total(range().goal)) headings.push_back(total_key());
    write_row(sink, headings);
    ledger_.for_each_unit(row_.id, [&](const UnitRow& unit) {
      std::vector<std::string> cells{std::to_string(unit.number), unit.label.at("start"), unit.label.at("stop"),
                                     std::string{kUnitStateNames.at(static_cast<std::size_t>(unit.state))}};
      if (unit.state == UnitState::kDone && !unit.summary.at("records").empty()) {
        const Json& best = unit.summary.at("records").back();
        cells.insert(cells.end(), {best.at("start"), collatz::value_in(best).str(), unit.summary.at(total_key())});
      }
      cells.resize(headings.size());
      write_row(sink, std::move(cells));
    });
  }

  mutable std::optional<IntervalsConfig> range_;  // parsed when it is first needed
};

}  // namespace

std::unique_ptr<Campaign> campaign_of_intervals(Ledger& ledger, CampaignRow row, CampaignFolder folder) {
  return std::make_unique<IntervalsCampaign>(ledger, std::move(row), std::move(folder));
}

}  // namespace burro::server
