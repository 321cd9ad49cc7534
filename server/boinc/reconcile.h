// Makes the ledger agree with BOINC's database about which units are out.
#pragma once

#include "server/boinc/database.h"
#include "server/project/project.h"

namespace burro::server {

// A campaign's open jobs, by their units.
class JobsByUnit {
 public:
  explicit JobsByUnit(const std::vector<OpenJob>& jobs);

  // Those whose results would count for this unit, the latest last.
  [[nodiscard]] std::vector<const OpenJob*> of(const UnitKey& unit) const;
  [[nodiscard]] std::vector<const OpenJob*> of(const UnitRow& unit) const {
    return of(UnitKey{unit.number, unit.digest, unit.least_serial});
  }
  [[nodiscard]] bool has_cancelled(std::int64_t unit) const { return cancelled_.contains(unit); }

 private:
  std::set<std::int64_t> cancelled_;
  std::multimap<std::int64_t, const OpenJob*> jobs_;
};

// A unit is issued if, and only if, BOINC has a job for it. This mends what a crash, a restored backup or a job that
// was deleted by hand leaves behind. No job may have been made since `jobs` were read.
void reconcile(Project& project, const std::string& name, const std::vector<OpenJob>& jobs);

}  // namespace burro::server
