// Finds the units that hold a campaign back. Each gets a further job; the earlier ones stay, so a slow but honest
// volunteer still earns credit.
#pragma once

#include "server/boinc/reconcile.h"

namespace burro::server {

// How long a volunteer may have a unit of each queue before it is overdue.
class Patience {
 public:
  Patience(const Ledger& ledger, const Campaign& campaign);

  [[nodiscard]] Seconds in_queue(const std::string& queue) const;
  // For a queue from which too few units have come back to tell.
  [[nodiscard]] Seconds at_first() const { return at_first_; }

 private:
  Seconds at_first_;
  std::map<std::string, std::vector<std::int64_t>> turnarounds_;  // sorted
};

// It notes in the ledger when units went out, because BOINC renews that time whenever a host says that it lost a task.
std::vector<UnitRow> stragglers(Ledger& ledger, const Campaign& campaign, const std::vector<OpenJob>& jobs);

}  // namespace burro::server
