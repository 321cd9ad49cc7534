#include "server/boinc/stragglers.h"

#include <cmath>

namespace burro::server {
namespace {

constexpr Seconds kShortest{30};  // BOINC's daemons each sleep for 5 s

Seconds time_since(std::int64_t time) { return Seconds{seconds_since_1970() - time}; }

// Returns 0 unless the unit's latest job waits for volunteers who have its copies, and no job is about to be decided.
std::int64_t all_out_since(const std::vector<const OpenJob*>& jobs) {
  const auto is_back = [](const OpenJob* job) { return job->is_decided || job->awaits_validator; };
  if (jobs.empty() || jobs.back()->has_unsent_copy || std::any_of(jobs.begin(), jobs.end(), is_back)) return 0;
  return jobs.back()->last_sent;
}

}  // namespace

Patience::Patience(const Ledger& ledger, const Campaign& campaign)
    : at_first_{campaign.policy().deadline / 4}, has_legs_{campaign.policy().has_legs} {
  constexpr std::int64_t kSampled = 500;
  for (const UnitRow& unit : ledger.recently_finished(campaign.row().id, kSampled)) {
    if (unit.turnaround > 0) turnarounds_[unit.queue].emplace_back(unit.turnaround, unit.needs.flops);
  }
  for (auto& [queue, times] : turnarounds_) std::sort(times.begin(), times.end());
}

// Four times what nine units in ten need. However the hosts' speeds are spread, under a tenth of the units take longer.
Seconds Patience::with(const UnitRow& unit) const {
  constexpr std::size_t kFewest = 3;
  if (has_legs_) return with_leg(unit);
  const auto found = turnarounds_.find(unit.queue);
  if (found == turnarounds_.end() || found->second.size() < kFewest) return at_first_;
  return std::max(kShortest, Seconds{4 * found->second.at(found->second.size() * 9 / 10).first});
}

// Much waits for a leg, so a further job is worth its cost sooner: after the median time and half as much again. The
// times of shorter legs are scaled up. Before any is known, the leg's estimate on a modest device stands in.
Seconds Patience::with_leg(const UnitRow& leg) const {
  constexpr double kCoresOfModestGpu = 50;
  const auto found = turnarounds_.find(leg.queue);
  if (found == turnarounds_.end()) {
    const Seconds estimate{leg.needs.core_seconds / (leg.queue.starts_with(kGpusOnly) ? kCoresOfModestGpu : 1)};
    return std::min(at_first_, std::max<Seconds>(2 * estimate, std::chrono::minutes{10}));
  }
  std::vector<double> times;
  for (const auto& [turnaround, flops] : found->second)
    times.push_back(static_cast<double>(turnaround) * std::max(1.0, leg.needs.flops / flops));
  std::sort(times.begin(), times.end());
  return std::max(kShortest, Seconds{1.5 * times[times.size() / 2]});
}

std::vector<UnitRow> stragglers(Ledger& ledger, const Campaign& campaign, const std::vector<OpenJob>& jobs) {
  constexpr std::int64_t kFirstUnits = 100;
  const Patience patience{ledger, campaign};
  const JobsByUnit by_unit{jobs};
  std::vector<UnitRow> overdue;
  ledger.transact([&] {
    for (UnitRow& unit : ledger.units(campaign.row().id, UnitState::kIssued, kFirstUnits)) {
      const std::vector<const OpenJob*> own = by_unit.of(unit);
      const std::int64_t last_sent = all_out_since(own);
      if ((last_sent == 0) != (unit.out_since == 0)) {
        unit.out_since = last_sent;
        ledger.save(unit);
      }
      // The patience doubles with each of the first jobs, in case the unit is merely slow. It then stays, so that a
      // host that takes every job and answers none soon reaches its limit.
      const bool is_late =
          unit.out_since != 0 &&
          time_since(unit.out_since) > std::exp2(std::min<std::size_t>(own.size() - 1, 3)) * patience.with(unit);
      // Another job helps one that nobody takes only if other devices may have it.
      const bool is_untaken = own.size() == 1 && own.front()->has_unsent_copy &&
                              own.front()->app != campaign.kind().app_name(campaign.queue_to_hurry(unit)) &&
                              time_since(own.front()->created) > patience.at_first();
      if (is_late || is_untaken) overdue.push_back(std::move(unit));
    }
  });
  return overdue;
}

}  // namespace burro::server
