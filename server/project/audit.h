// Audits volunteers' results by searching parts of them again on this machine.
#pragma once

#include "server/project/project.h"

namespace burro::server {

// Audits every waiting result. It sleeps after each, so that it works for at most `share` of the time.
void audit_results(Project& project, const std::string& device, double share);

}  // namespace burro::server
