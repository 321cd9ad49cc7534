// Audits volunteers' results by searching parts of them again on this machine.
#pragma once

#include "server/project/project.h"

namespace burro::server {

// Audits until no result waits. Each campaign has a thread of its own, so that none waits for another. They rest after
// each audit, so that together they work for `share` of the time.
void audit_waiting_results(Project& project, const std::string& device, double share);

// Says how many hosts the campaign's audits can keep up with, from a trial of about a second. Null without audits.
Json audit_capacity(const Campaign& campaign, const std::string& device, double share);
std::string audit_capacity_text(const Json& capacity);

}  // namespace burro::server
