// A job that volunteers have uploaded results for, and what the ledger knows of it.
#pragma once

#include "server/boinc/database.h"
#include "server/project/audit.h"

namespace burro::server {

struct IssuedJob {
  JobName name;
  // A ledger from a backup may lack either.
  std::unique_ptr<Campaign> campaign;
  std::optional<UnitRow> unit;

  // `text` is the name of a job or of an upload. Returns nothing if neither it nor the ledger says what was issued.
  static std::optional<IssuedJob> called(Project& project, const std::string& text);

  [[nodiscard]] bool is_audited() const { return campaign && campaign->policy().audit_segments > 0; }

  // These throw a WrongResult if the uploads are at fault.
  [[nodiscard]] Outputs read(const Paths& uploads) const;
  // Does all that `burro check` does, and holds the result to the unit that was issued.
  [[nodiscard]] Outputs read_checked(const Paths& uploads) const;
  // It does nothing unless the campaign has audits.
  void audit(const Outputs& checked, Auditor& auditor) const;
};

}  // namespace burro::server
