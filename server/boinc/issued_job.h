// A job that volunteers have uploaded results for, and what the ledger knows of it.
#pragma once

#include "server/boinc/database.h"
#include "server/project/project.h"

namespace burro::server {

// An upload that came whole, answers its unit, and is wrong. One that is merely missing or mangled proves nothing of
// its host's work.
struct RefutedResult : WrongResult {
  using WrongResult::WrongResult;
};

struct IssuedJob {
  JobName name;
  // A ledger from a backup may lack either.
  std::unique_ptr<Campaign> campaign;
  std::optional<UnitRow> unit;

  // `text` is the name of a job or of an upload. Returns nothing if it is not one of ours.
  static std::optional<IssuedJob> called(Project& project, const std::string& text);

  // These throw a WrongResult if the uploads are at fault.
  [[nodiscard]] Outputs read(const Paths& uploads) const;
  // Does all that `burro check` does, and holds the result to the unit that was issued.
  [[nodiscard]] Outputs read_checked(const Paths& uploads) const;

  // As in ": they part in epoch 3". It is empty if the kind cannot tell, or a copy is no result.
  [[nodiscard]] std::string parting_text(const Outputs& one, const Outputs& other) const;

  // An unpaid claim. Copies that cannot be read agree with no other.
  [[nodiscard]] Claim claim_of(const ReturnedCopy& copy) const;
};

}  // namespace burro::server
