// Audits volunteers' results by searching parts of them again on this machine.
#pragma once

#include "server/project/project.h"
#include "support/system.h"

namespace burro::server {

// A project's auditors take turns. One that has begun to audit keeps the turn until it is destroyed.
class Auditor {
 public:
  // It sleeps after each audit, so that it works for at most `share` of the time.
  Auditor(Project& project, std::string device, double share)
      : project_{project}, device_{std::move(device)}, share_{share} {}

  // What is wrong with a checked result, or "". Equal bytes are audited once, so this may be another auditor's verdict.
  std::string verdict_on(const Campaign& campaign, std::int64_t unit, const std::string& result_text);
  [[nodiscard]] bool has_verdict_on(const Campaign& campaign, std::int64_t unit, const std::string& result_text) const;
  // Audits some of each campaign's results that were stored before their audit.
  void audit_stored_results();

  // Counts the results that this auditor has dealt with.
  [[nodiscard]] std::int64_t audits() const { return audits_; }

 private:
  bool wait_for_turn();

  Project& project_;
  std::string device_;
  double share_;
  std::map<const Kind*, Audit> audit_of_kind_;
  std::optional<system::FolderLock> turn_;
  std::int64_t audits_ = 0;
};

// Says how many hosts the campaign's audits can keep up with, from a trial of about a second. Null without audits.
Json audit_capacity(const Campaign& campaign, const std::string& device, double share);
std::string audit_capacity_text(const Json& capacity);

}  // namespace burro::server
