#include "server/campaigns/range/range_campaign.h"

#include "server/campaigns/kinds.h"
#include "worker/jobs/collatz/kind.h"
#include "workunits/result.h"

namespace burro::server {
namespace {

AuditTrial time_audit(const auto& unit, std::uint64_t audit_segments, const Target& target) {
  collatz::SegmentSearches searches{target};
  const auto segment = unit.segment(unit.segments / 2);
  searches.job_for(segment);  // this readies the device, which audits do only once
  const Stopwatch stopwatch;
  const std::unique_ptr<Job> job = searches.job_for(segment);
  while (!job->is_finished() && (stopwatch.elapsed() < Seconds{1} || job->progress().done == 0))
    job->advance(Seconds{0.01});
  const auto audited = static_cast<double>(std::min<std::uint64_t>(audit_segments, unit.segments));
  return {audited * stopwatch.elapsed() / (job->is_finished() ? 1 : job->progress().fraction()),
          collatz::needs_of(unit)};
}

}  // namespace

std::unique_ptr<Campaign> range_campaign(Ledger& ledger, CampaignRow row, CampaignFolder folder) {
  const bool has_parts = collatz_goal_in(row.description) == collatz::Goal::kVerify;
  return (has_parts ? campaign_of_parts : campaign_of_intervals)(ledger, std::move(row), std::move(folder));
}

const Kind& RangeCampaign::kind() const { return collatz::kind(); }

void RangeCampaign::make_units(std::int64_t wanted, const std::optional<std::string>& queue) {
  const Size size = queue == kCpusOnly && has_units_for_cpus() ? Size::kForCpus : Size::kFull;
  while (wanted > 0 && has_more_units()) {
    const UnitRow unit = next_unit(size);
    if (queue && unit.queue != *queue) break;
    wanted -= add(unit);
  }
  ledger_.save(row_);
}

void RangeCampaign::make_certain_units(const std::function<bool(const std::string&)>& was_made) {
  std::int64_t added = 0;
  while (has_more_units()) {
    const std::vector<UnitRow> choices = next_units();
    const auto made = std::ranges::find_if(choices, was_made, &UnitRow::digest);
    if (made == choices.end()) break;
    added += add(*made);
  }
  if (added > 0) ledger_.save(row_);
}

std::string RangeCampaign::queue_of(const UnitRow& unit) const {
  Policy policy = this->policy();
  if (has_units_for_cpus()) policy.run_on = is_for_cpus(unit) ? Policy::RunOn::kCpu : Policy::RunOn::kGpu;
  return policy.queue_for(unit.needs);
}

// A GPU does a CPU's unit in a moment.
std::string RangeCampaign::queue_to_hurry(const UnitRow& unit) const {
  return has_units_for_cpus() && is_for_cpus(unit) ? std::string{kAnyDevice} : queue_of(unit);
}

std::set<std::string> RangeCampaign::queues() const {
  std::set<std::string> all = Campaign::queues();
  for (const UnitRow& unit : next_units()) all.insert(unit.queue);
  return all;
}

std::optional<AuditTrial> RangeCampaign::try_audit(const Target& target) const {
  if (policy().audit_segments == 0) return std::nullopt;
  return std::visit([&](const auto& unit) { return time_audit(unit, policy().audit_segments, target); },
                    first_full_unit());
}

bool RangeCampaign::merge_finished_units(std::int64_t most) {
  std::int64_t taken = 0;
  for (; taken < most; ++taken) {
    const std::optional<UnitRow> next = ledger_.unit(row_.id, merged() + 1);
    if (!next || next->state != UnitState::kDone) break;
    merge(*next);
    for (const Json& start : next->summary.at("unresolved")) row_.progress["unresolved"].push_back(start);
    row_.progress["merged"] = next->number;
  }
  if (taken > 0) ledger_.save(row_);
  return taken == most;
}

UnitRow RangeCampaign::row_for(const RangeUnit& unit, Json label) const {
  const Json canonical = std::visit([](const auto& one) { return one.canonical(); }, unit);
  UnitRow row{.campaign = row_.id,
              .number = ledger_.last_number(row_.id) + 1,
              .text = canonical.dump(),
              .digest = unit_digest(canonical),
              .needs = std::visit([](const auto& one) { return collatz::needs_of(one); }, unit),
              .label = std::move(label)};
  row.queue = queue_of(row);
  return row;
}

void RangeCampaign::for_each_unfinished_unit(const std::function<void(const UnitRow&)>& visit) const {
  for (const UnitState state : kStatesOtherThanDone) {
    for (const UnitRow& unit : ledger_.units(row_.id, state)) visit(unit);
  }
}

Json RangeCampaign::finders_of(const std::vector<Find>& finds) const {
  Json list = Json::array();
  for (const Find& find : finds) {
    for (const Contribution& one : contributions_to(find.unit)) {
      list.push_back({{"start", find.start},
                      {"unit", find.unit},
                      {"user", one.user},
                      {"name", one.profile.name},
                      {"host", one.host}});
    }
  }
  return list;
}

void RangeCampaign::add_finders(Table& table, const std::vector<Find>& finds) const {
  std::vector<std::int64_t> units;
  for (const Find& find : finds) units.push_back(find.unit);
  add_contributors(table, "found by", units);
}

void RangeCampaign::add_finders(ExportedFiles& files, const std::vector<Find>& finds) const {
  Table table{.headings = {"start", "unit", "user", "name", "host"}};
  for (const Find& find : finds) {
    for (const Contribution& one : contributions_to(find.unit)) {
      const auto [user, name, host] = one.public_cells();
      table.rows.push_back({find.start, std::to_string(find.unit), user, name, host});
    }
  }
  if (!table.rows.empty()) files["finders.csv"] = table.csv();
}

std::vector<UnitRow> RangeCampaign::next_units() const {
  if (!has_more_units()) return {};
  std::vector units{next_unit(Size::kFull)};
  if (has_units_for_cpus()) units.push_back(next_unit(Size::kForCpus));
  return units;
}

}  // namespace burro::server
