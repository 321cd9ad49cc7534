// Finds the units that hold a campaign back. Each gets a further job; the earlier ones stay, so a slow but honest
// volunteer still earns credit.
#pragma once

#include "server/boinc/reconcile.h"

namespace burro::server {

// How long a volunteer may have a unit before it is overdue.
class Patience {
 public:
  Patience(const Ledger& ledger, const Campaign& campaign);

  [[nodiscard]] Seconds with(const UnitRow& unit) const;
  // For a queue from which too few units have come back to tell.
  [[nodiscard]] Seconds at_first() const { return at_first_; }

 private:
  [[nodiscard]] Seconds with_leg(const UnitRow& leg) const;

  Seconds at_first_;
  bool has_legs_;
  // By queue: the turnaround and the flops of recent units, the quickest first.
  std::map<std::string, std::vector<std::pair<std::int64_t, double>>> turnarounds_;
};

// It notes in the ledger when units went out, because BOINC renews that time whenever a host says that it lost a task.
std::vector<UnitRow> stragglers(Ledger& ledger, const Campaign& campaign, const std::vector<OpenJob>& jobs);

}  // namespace burro::server
